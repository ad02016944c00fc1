"""Search ranks the definition first, quotes its prose, and scrolls to it."""

import re
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

#: Each query, the link that must come first, and words that its excerpt must quote.
QUERIES = [
    # Terms
    ("autoencoder", "autoencoder.html#def-autoencoder", "encoder"),
    ("bottleneck", "bottleneck.html#def-bottleneck", "bottleneck"),
    ("decoder", "autoencoder.html#def-autoencoder", "decoder"),
    ("PCA", "pca.html#thm-pca", "PCA"),
    ("MSE", "loss.html#def-loss", "MSE"),
    ("covariance", "pca.html#pca-theorem", "covariance"),
    ("dimensionality reduction", "nonlinear.html#def-reduction", "dimensionality reduction"),
    ("denoising autoencoders", "denoising.html#def-denoising", "denoising autoencoder"),
    ("what is the conditional mean?", "#thm-conditional-mean", ""),
    ("contraction", "constraints.html#def-contraction", "contract"),
    ("manifold", "manifolds.html#def-manifold", "manifold"),
    ("overfitting", "loss.html#loss-new-inputs", "overfit"),
    ("lasso", "constraints.html#constraints-l-one", "lasso"),
    # Synonyms
    ("latent vector", "autoencoder.html#def-autoencoder", "code"),
    ("embedding", "bottleneck.html#bottleneck-definition", "embedding"),
    ("mean squared error", "loss.html#def-loss", "mean squared error"),
    ("principal component analysis", "pca.html#thm-pca", "PCA"),
    ("VAE", "vae.html#def-vae", "variational autoencoder"),
    ("Kullback-Leibler divergence", "vae.html#vae-elbo", "divergence"),
    ("auto-encoder", "autoencoder.html#def-autoencoder", "autoencoder"),
    # American spellings
    ("regularization", "bottleneck.html#bottleneck-copying", "regularis"),
    ("generalization", "loss.html#loss-new-inputs", "generalis"),
    ("vector quantization", "bits.html#def-bits-quantiser", "quantis"),
    ("reparameterization trick", "vae.html#vae-reparameterisation", "reparameteris"),
    ("checkerboard artifacts", "images.html#thm-checkerboard", ""),
    # Numbers
    ("Exercise 7.2", "check-yourself.html#ex-check-perfect", ""),
    ("Theorem 4.1", "pca.html#thm-pca", "linear autoencoder"),
    ("thm. 4.1", "pca.html#thm-pca", "linear autoencoder"),
    ("Definition 1.1", "autoencoder.html#def-autoencoder", "encoder"),
    ("Fig. 2.1", "bottleneck.html#fig-bottleneck-recodings", "code"),
    ("figure 4.1", "pca.html#fig-turning-line", "line"),
    ("4.2", "pca.html#pca-theorem", ""),
    ("§4.2", "pca.html#pca-theorem", ""),
    ("Chapter 12", "score.html#score", ""),
    ("(4.1)", "pca.html#equation-eq-pca-pythagoras", "Pythagoras"),
    # Code
    ("aebook.compare", "api.html#aebook.compare", ""),
]
GET_FIRST_RESULT_SCRIPT = """() => {
    const first = document.querySelector("#search-results li");
    return [first?.firstChild.getAttribute("href") ?? "", first?.lastChild.textContent];
}"""
# Whether the passage or block that the link names is on the screen.
IS_TARGET_VISIBLE_SCRIPT = """() => {
    const target = document.querySelector(location.search ? ".quoted" : ":target");
    const {top} = target.getBoundingClientRect();
    return target.checkVisibility() && top >= 0 && top < 0.8 * innerHeight;
}"""


@pytest.mark.parametrize("is_hosted", [True, False], ids=["hosted", "file"])
def test_search_ranks_definition_first(open_page, site, site_url, is_hosted):
    base_url = site_url if is_hosted else site.as_uri()
    page, failed_queries = open_page(f"{base_url}/search.html"), []
    for index, (query, expected_link, expected_text) in enumerate(QUERIES):
        page.goto(f"{base_url}/search.html?{urlencode({'q': query})}")
        first_link, excerpt = page.evaluate(GET_FIRST_RESULT_SCRIPT)
        if (
            not re.sub(r"\?[^#]*", "", first_link).endswith(expected_link)
            or expected_text.lower() not in excerpt.lower()
        ):
            failed_queries.append((query, first_link, excerpt))
        elif index % 2 == is_hosted:  # between them, the two runs follow every link
            with page.expect_navigation():
                page.click("#search-results a")
            page.wait_for_function(IS_TARGET_VISIBLE_SCRIPT)
        assert len(excerpt or "") > 20, query
    assert not failed_queries


def test_search_resolves_every_glossary_term(open_page, site):
    """The glossary's page is the oracle: its headwords, its italics and its links."""
    glossary_page = open_page((site / "book" / "glossary.html").as_uri())
    term_elements = glossary_page.locator("dl.glossary > dt")
    names_and_links = term_elements.evaluate_all("""terms => terms.map(term => {
        const definition = term.nextElementSibling;
        const see = definition.innerHTML.match(/\\bSee\\s.*?href="([^"]+)"/s);
        const names = [term, ...definition.querySelectorAll("em")];
        return [names.filter(n => !n.querySelector("math")).map(n => n.textContent), see?.[1]];
    })""")
    expected_links_by_term = {}
    for term_names, definition_link in names_and_links:
        for term_name in term_names:
            expected_links_by_term.setdefault(" ".join(term_name.lower().split()), set()).add(
                f"book/{definition_link}"
            )
    page = open_page((site / "search.html").as_uri())
    first_links = page.evaluate(
        "names => names.map(name => searchBook(name)[0]?.entry.link)", [*expected_links_by_term]
    )
    assert len(expected_links_by_term) > 40
    assert not {
        term_name: first_link
        for term_name, first_link in zip(expected_links_by_term, first_links, strict=True)
        if first_link not in expected_links_by_term[term_name]
    }


def test_search_excerpts_are_prose_with_unscaled_highlights(open_page, site):
    page = open_page((site / "search.html").as_uri() + "?q=PCA")
    excerpts = page.locator("#search-results p").all_text_contents()
    assert len(excerpts) > 20
    assert not [text for text in excerpts if re.search(r"Part I: |claim\(|import |\\[a-z]", text)]
    get_styles_script = """mark => [mark, mark.parentElement]
        .map(element => getComputedStyle(element)).map(style => style.fontSize + style.color)"""
    assert len({*page.locator("#search-results a mark").first.evaluate(get_styles_script)}) == 1


@pytest.mark.parametrize("query", ["zzzzzz", "<img src=x>zz", "([", "Theorem 99.9", "z" * 300])
def test_search_reports_no_match(open_page, site, query):
    page = open_page((site / "search.html").as_uri())
    page.fill("article input", query)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(page.locator(".search-summary")).to_contain_text(f"Nothing matches “{query[:200]}”")
