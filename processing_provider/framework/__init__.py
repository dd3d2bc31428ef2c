"""The base class of the tools, and the parameter, input, output, progress and log interfaces."""
