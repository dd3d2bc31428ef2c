"""Writers that stage each output, verify it, and then replace all destinations together."""
