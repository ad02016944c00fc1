import pytest

CONFIG_SOURCE = """\
title: Tiny & true
author: Some authors
bibtex_bibfiles: [book/sources.bib]
sphinx:
  extra_extensions: [aebook.site.extension]
  config:
    bibtex_reference_style: author_year
    aebook_licence: Free to copy.
"""
TOC_SOURCE = """\
format: jb-book
root: book/tiny
parts:
- {caption: "Part I: First", numbered: 1, chapters: [{file: book/other}]}
- {caption: "Part II: Second", numbered: 3, chapters: [{file: book/blocks}]}
- {caption: Reference, chapters: [{file: book/back}, {file: book/claims}]}
"""
BLOCKS_PAGE_SOURCE = r"""(blocks)=
# Every block

```{code-cell} ipython3
:tags: [hide-input]
from aebook.evidence import claim, given, less, publish
from aebook.figures import show
from aebook.figures.style import canvas

bookkeeping = 0.4375
publish(v=[1.5, 2.5], x=bookkeeping, rows={"Size": [1, 2], "Loss": [0.625, 0.875]})
claim("positive", less(0, bookkeeping))
given("both-signs", [{"x": bookkeeping}, {"x": -1}], what="two numbers")
figure, axes = canvas()
axes.plot([0, 1])
axes.imshow([[0, 1]], interpolation="none")
show("fig-line", figure)
```

% An aside for the authors.

{prf:ref}`thm-square`, {eq}`eq-square`, {numref}`fig-line` and {ref}`ex-cube` concern
{term}`codes <code>`. See {ref}`tiny-result`, {ref}`the other
page <other>` and {cite:t}`euler`. {numref}`Section %s <blocks-theorem>` is after
{numref}`Chapter %s <other>`. Here σ₁ ≤ x̂, with no ✓.

(blocks-theorem)=
## A theorem

:::{prf:theorem} Squares of $x$
:label: thm-square

At $x = \val{x} \suppose{both-signs}$ the square is positive.{claim}`positive`

$$
\begin{aligned}
x^2 &> 0
\end{aligned}
\given{both-signs}
$$ (eq-square)
:::

:::{prf:proof}
:class: dropdown

Two like signs multiply to a plus.
:::

:::{plot} fig-line
:alt: A "rising" line.

It rises from {val}`x`.{claim}`positive`
:::

:::{table} Losses by size.
:name: losses

{val}`rows`
:::

:::{source} aebook.site.sphinx_ext.numbering.get_section_number
:::

:::{exercise} Cubes
:label: ex-cube

Is a cube positive?
:::

::::{solution} ex-cube
Only sometimes.

:::{admonition} Take care
Signs matter.
:::
::::

| Word | Meaning |
|---|---|
| odd | what is left when a number is not even, as in $v = \val{v}$ |

Odd
: Not even.

```text
(kept)=
# Not a heading
```
"""
BACK_MATTER_SOURCE = """\
(back)=
# Back matter

:::{glossary}
code
  What the encoder writes.
:::

:::{bibliography}
:::
"""
BIBLIOGRAPHY_SOURCE = (
    "@book{euler, author={Leonhard Euler}, title={Algebra}, publisher={Academy}, year={1770}}\n"
)


@pytest.fixture
def varied_book(tiny_book):
    """The tiny book with parts, and with a second chapter that has every kind of block."""
    tiny_book.write("_config.yml", CONFIG_SOURCE)
    tiny_book.write("_toc.yml", TOC_SOURCE)
    tiny_book.write("book/blocks.md", BLOCKS_PAGE_SOURCE)
    tiny_book.write("book/back.md", BACK_MATTER_SOURCE)
    tiny_book.write("book/sources.bib", BIBLIOGRAPHY_SOURCE)
    return tiny_book
