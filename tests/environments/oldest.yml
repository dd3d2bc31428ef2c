name: oldest
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.12
  - numpy=1.26
  - scipy=1.11
  - gdal=3.8
  - pip
  - pip: [h3, pytest, hypothesis]
