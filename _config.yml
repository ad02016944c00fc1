title: Autoencoders and Nonlinear Representations
author: The aebook authors
copyright: "2027"

html:
  # The site's address, for citations. Leave it empty to cite whatever address is being read.
  baseurl: ""

repository:
  url: ""

bibtex_bibfiles: [book/references.bib]

sphinx:
  extra_extensions: [aebook.site.extension, aebook.site.theme]
  config:
    bibtex_reference_style: author_year
    aebook_licence: The text is under the CC BY 4.0 licence, and the code under the MIT licence.
    aebook_figure_licence: CC BY 4.0  # printed under a saved figure
    # Imported once and shared by the processes that run the chapters.
    aebook_preload:
      - matplotlib.backends.backend_svg
      - matplotlib.figure
      - scipy.integrate
      - scipy.stats
      - sklearn.cluster
      - sklearn.datasets
      - sklearn.manifold
      - sklearn.mixture
      - sympy
      - sympy.physics.units
      - sympy.tensor.tensor
      - torch
      - torch._dynamo
    # The packages whose versions the record notes.
    aebook_packages: [numpy, scipy, sympy, torch, scikit-learn, matplotlib]
    # Published anchors that have moved, as `old-page#old-anchor: new-page#new-anchor`.
    # The record carries each entry forward, so delete it here after `aebook record`.
    aebook_moved: {}
