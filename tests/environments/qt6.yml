# The Qt binding of QGIS 4, on the latest Python that QGIS is built for. Linux only.
name: qt6
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.14
  # The PyQt6 wheel expects these from the system.
  - dbus
  - fontconfig
  - fonts-conda-forge
  - libegl
  - libgl
  - libglib
  - libxkbcommon
  - pip
  - pip: [PyQt6, numpy, scipy, h3, pytest, hypothesis]
