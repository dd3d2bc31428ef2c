# The latest Python and libraries, without QGIS.
name: latest
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.15
  - pip
  - pip: [numpy, scipy, h3, pandas, matplotlib, pyarrow, distributed, pytest, hypothesis]
