name: trackminer
channels:
  - conda-forge
  - nodefaults
dependencies:
  - qgis=3.44
  - python=3.12
  - sqlite>=3.46  # older builds lack a symbol that qgis.core needs
  - numpy>=1.26
  - scipy>=1.11
  - h3-py>=4
  - distributed  # these two are for mining folders
  - pyarrow
  - pandas  # these three are for the tests of data frames and plots
  - geopandas-base
  - matplotlib-base
  - pip
  - pip:  # PyPI has later releases of the development tools than conda-forge
      - bandit>=1.9
      - hypothesis>=6.179
      - mypy>=2.5
      - pytest>=9.2
      - pytest-qgis>=5
      - pytest-xdist>=3.8
      - ruff>=0.17
