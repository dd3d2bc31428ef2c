"""The default symbology, labels and temporal settings of the output layers."""
