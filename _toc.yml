format: jb-book
root: book/index
parts:
  - caption: "Part I: Fundamentals"
    numbered: 3
    chapters:
      - file: book/autoencoder
      - file: book/bottleneck
      - file: book/loss
      - file: book/pca
      - file: book/nonlinear
      - file: book/denoising
      - file: book/check-yourself
      - file: book/connections
  - caption: "Part II: Theory"
    numbered: 3
    chapters:
      - file: book/descent
      - file: book/landscape
      - file: book/axes
      - file: book/score
      - file: book/constraints
      - file: book/limits
  - caption: "Part III: Real data"
    numbered: 3
    chapters:
      - file: book/bending
      - file: book/useful
      - file: book/your-data
  - caption: "Part IV: Modern autoencoders"
    numbered: 3
    chapters:
      - file: book/pytorch
      - file: book/images
      - file: book/vae
      - file: book/collapse
      - file: book/bits
      - file: book/superposition
      - file: book/manifolds
  - caption: Reference
    chapters:
      - file: book/install
      - file: book/labs
      - file: book/notation
      - file: book/glossary
      - file: book/references
      - file: book/teaching
      - file: book/citing
      - file: book/checking
      - file: book/claims
      - file: book/api
