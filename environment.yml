# conda provides Python, and pip installs the versions in constraints.txt.
name: aebook
channels:
  - conda-forge
dependencies:
  - python=3.15
  - pip
  - pip:
      - --constraint constraints.txt
      - --editable .
