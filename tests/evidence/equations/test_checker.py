"""Known identities pass, and each fails after one mutation."""

import numpy as np
import pytest

from aebook.evidence import jointly, normal, one_of, uniform
from aebook.evidence.equations.checker import check_formulas
from aebook.evidence.equations.instances import convert_instance_names_and_values


def make_instance(seed):
    rng = np.random.default_rng(seed)
    A, B = rng.normal(size=(2, 3, 3))
    S, (a, b, c) = A @ A.T + np.eye(3), rng.uniform(0.3, 0.9, 3)
    eigenvalues, eigenvectors = np.linalg.eigh(S)
    symbols = dict(
        a=a, b=b, c=c, t=a + b, A=A, B=B, S=S, lam=eigenvalues[::-1], u=eigenvectors.T[::-1],
        d=3, m=2,
        D=rng.normal(size=(3, 2)), v=rng.normal(size=3), J={1, 3}, f=np.sin, sigma=b,
        L=lambda a, b: a**2 * b, eta=normal(0, 1), omega=uniform(0, 1), A_dot=B,
        U_=lambda k: eigenvectors[:, ::-1][:, :k], xi=one_of([-1, 1]),
        **jointly(x=rng.normal(size=(4, 2)), y=[0, 0, 1, 1]),
    )  # fmt: skip
    symbols |= {"q(z|a)": lambda a: normal(a, b**2), "p(z)": normal(0, 1), "z": 0.3}
    return convert_instance_names_and_values(symbols)


INSTANCES = [make_instance(seed) for seed in range(2)]


def list_formula_errors(text):
    return [
        result.error for result in check_formulas(text.split(" ;; "), INSTANCES) if result.error
    ]


# True formulas, separated by ";;", then a substring and the replacement that makes them false.
MUTATION_CASES = [
    (r"(a + b)^2 = a^2 + 2ab + b^2 \ge 4ab .", "4ab", "5ab"),
    (
        r"\begin{aligned} a - b &= {} a \\ & {} - b + 0, & \tfrac12 &= 0.5 \end{aligned}",
        "0.5",
        "0.6",
    ),
    (r"a < 1 \qquad -b < 0 \quad \text{and} \quad a, c > 0", "c >", "-c >"),
    (r"1 - {a + b} = 1 - a + b + 0", "+ b + 0", "- b"),
    (r"2{3} = 20 + 3, \quad 4{,}000 = 4 \times 10^3, \quad 5\% = 1/20", "20 + 3", "6"),
    (r"\pi \approx 3.142, \quad \pi / 1000 \approx 3.1 \times 10^{-3}", "3.1 ", "3.2 "),
    (r"\operatorname{tr} S = \lambda_1 + \dots + \lambda_d = \sum_j \lambda_j", "_1", "_2"),
    (r"\lambda_1 > \dots > \lambda_d > 0", r"> \dots >", r"< \dots <"),
    (r"S u_i = \lambda_i u_i", r"\lambda_i", r"\lambda_1"),
    (r"u_i^\top U_m U_m^\top u_i = 1 \quad \text{for } i \le m", r"\le", r"\ge"),
    (r"U_m U_m^\top = I - \sum_{j > m} u_j u_j^\top", "j > m", r"j \ge m"),
    (r"\det S = \prod_{i=1}^d \lambda_i", "i=1", "i=2"),
    (r"\sum_{i \in J,\, j \notin J} A_{ij} = A_{1,2} + A_{3,2}", "{ij}", "{ji}"),
    (r"(\sum_i v_i)^2 = \|v\|^2 + 2 \sum_{i < j} v_i v_j", "+ 2", "+"),
    (r"\sum_{j \ne i} v_j = \sum_j v_j - v_i", "- v", "+ v"),
    (r"\sum_{i,j} A_{ij}^2 = \lVert A \rVert^2 = \operatorname{tr}(A^\top A)", r"^\top", ""),
    (r"\lVert S \rVert_2 = \max_i \lambda_i, \lVert v \rVert_1 = \sum_i |v_i|", "_2", "_F"),
    (r"D^+ = (D^\top D)^{-1} D^\top, \quad S^{1/2} S^{-1/2} = I", "{-1}", "{1}"),
    (r"U_d^\top S U_d = \operatorname{diag}(\lambda_1, \dots, \lambda_d)", "S", "S^2"),
    (r"\det \begin{bmatrix} I & A \\ 0 & I + B \end{bmatrix} = \det(I + B)", "0 &", "I &"),
    (r"\begin{bmatrix} a & b \\ c & 1 \end{bmatrix} (1, 0) = (a,\ c)", r"\ c)", r"\ b)"),
    (r"(a - b)_+ = \begin{cases} a - b, & a > b \\ 0 & \text{otherwise} \end{cases}", ">", "<"),
    (r"a\ln b + \log_2 8 = \log b^a + 3, \sin^2 a + \cos^2 a = e^{0}", "_2", ""),
    (r"w_j = u_j^\top v ;; \sum_j w_j^2 = \lVert v \rVert^2", "w_j = ", "w_j = 2"),
    (r"F_\tau(k) = k^2 + \tau ;; F_0(a) = a^2", "F_0", "F_1"),
    (r"R(h) = h(a) + 1 ;; R(f) = \sin a + 1", r"\sin", r"\cos"),
    (
        r"\frac{\partial L}{\partial a} = 2ab, \nabla L = (2ab, a^2) = \nabla L(a, b)",
        "= 2ab",
        "= ab",
    ),
    (r"\frac{\partial^2 L}{\partial a^2} = 2b, \frac{d}{da} a^3 = 3a^2, f'(a) = \cos a", "3a", "a"),
    (
        r"G = \lVert A v \rVert^2 ;; \nabla_A G = 2 A v v^\top, \nabla_v^2 G = 2A^\top A",
        "2 A v",
        "A v",
    ),
    (r"G = v^\top v ;; \frac{\partial G}{\partial v_i} = 2 v_i", "2 v", "v"),
    (r"(A^\top A)' = B^\top A + A^\top B", "+", "-"),
    (r"\int_0^1 \frac{dt}{1 + 4t^2} = \frac{\arctan 2}{2}", "4t", "t"),
    (r"\int_0^\infty a e^{-ar}\,dr = 1 = \int \mathcal{N}(r; a, b)\,dr", "a e", "e"),
    (r"\mathbb{E}\,(a + \sigma\eta)^2 = a^2 + \sigma^2, \Pr(\omega < 1/2) = 1/2", r"a^2 +", "a +"),
    (
        r"\operatorname{Var}(\omega) = \mathbb{E}[\omega^2] - \mathbb{E}[\omega]^2 = \frac1{12}",
        "12",
        "3",
    ),
    (
        r"\mu(y) = \mathbb{E}[x \mid y] ;; \mathbb{E}\,(x - \mu(y))^\top \mu(y) = 0",
        r"[x \mid",
        r"[2x \mid",
    ),
    (r"\xi^2 = 1", "^2", ""),
    (r"G_\sigma = a + \sigma ;; G_\sigma = b + a", "b + a", "b - a"),
    (
        r"L_a = \frac{\partial L}{\partial a}, L_b = \frac{\partial L}{\partial b}"
        r" ;; a L_a = 2b L_b, \frac{\partial L_a}{\partial a} = 2b",
        "2b L",
        "b L",
    ),
    (r"w_i(t) = 1/(1 + e^{-\lambda_i t}) ;; w_i' = \lambda_i w_i (1 - w_i)", "1 - w", "1 + w"),
    (r"f(f(a)) = \sin(\sin a)", r"(\sin a)", " a"),
    (r"g_{ij} = (u_i^\top u_j)^2 ;; g_i = \sum_j g_{ij} ;; \sum_i g_i = d", "= d", "= m"),
    (r"r(w \mid a) = \mathcal{N}(a, b) ;; \mathbb{E}_{r(w \mid a)}[w^2] = a^2 + b", "+ b", "+ b^2"),
    (
        r"P(r) = \mathbb{E}_\xi[\mathcal{N}(r; \xi, 1)] ;; a + \nabla \log P(a) = \tanh a",
        "a + ",
        "a - ",
    ),
    (
        r"\mathrm{KL}\bigl(q(z \mid a) \,\|\, p(z)\bigr) = \tfrac12 (a^2 + b^2 - 1 - \log b^2)"
        r" = \mathbb{E}_{q}[\log q(z|a) - \log p(z)]"
        r" = D_{\mathrm{KL}}(\mathcal{N}(a, b^2) \| \mathcal{N}(0, 1))",
        "- 1",
        "+ 1",
    ),
    (r"\mathbb{E}_{r \sim \mathcal{N}(v, S)}\, r r^\top = S + v v^\top", "S +", "S -"),
    (r"\mathrm{KL}(\mathcal{N}(v, I) \| \mathcal{N}(0, I)) = \|v\|^2 / 2", " / 2", ""),
]


@pytest.mark.parametrize(("text", "original_tex", "replacement_tex"), MUTATION_CASES)
def test_check_formulas_accepts_identity_and_rejects_mutation(text, original_tex, replacement_tex):
    assert list_formula_errors(text) == []
    assert original_tex in text
    assert list_formula_errors(text.replace(original_tex, replacement_tex, 1))[0].startswith(
        "it is false"
    )


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        (r"\lim_{h \to 0} h = 0", r"'\lim' is notation that cannot be evaluated"),
        (r"a + = b", "cannot read the formula near"),
        (r"a + b", "states no relation"),
        (r"a + k = b", "'k' has no value"),
        (r"a + b = a + b", "cannot fail"),
        (r"k = a + b", "defines 'k', which no checked formula uses"),
        (r"k = k + 1 ;; k > 0", "depends on itself"),
        (r"v + 1 = v", "a vector of 3 does not match a number"),
        (r"D D = S", "cannot multiply a 3 × 2 matrix by a 3 × 2 matrix"),
        (r"\lambda_4 > 0", "no entry 4"),
        (r"\lambda_0 > 0", "no entry 0"),
        (r"a / 2b > 0", "two ways"),
        (r"\log(-a) \le 1", "not a number"),
        (r"\lambda_i < 0 \text{ for } i > d", "no instance meets its condition"),
        (r"a \approx a + 0.001", "it is false"),
        (r"a < a + 0", "it is false"),
        (r"a \le -\log 0", "a side is infinite"),
        (r"\operatorname{Var}^2(\xi) = 1", "cannot carry that script"),
        (r"\sum_i' v_i = \sum_j v_j", "cannot carry that script"),
    ],
)
def test_check_formulas_rejects_what_it_cannot_evaluate(text, expected_message):
    assert expected_message in list_formula_errors(text)[0]


def test_check_formulas_reports_instance_and_both_sides():
    (result,) = check_formulas(["a + a = a^2"], [{"a": 2}, {"a": 3}])
    assert result.error == "it is false on instance 2 of 2 (a = 3): relation 1 reads 6 = 9"


def test_check_formulas_requires_supposition_to_hold_once():
    results = check_formulas(["a = 3", "a = 4"], [{"a": 2}, {"a": 3}], marks=["suppose"] * 2)
    assert [bool(result.error) for result in results] == [False, True]


def test_check_formulas_rejects_loose_bound_on_tight_instance():
    formulas = [r"a^2 + b^2 \ge 2ab", r"a^2 + b^2 \ge ab"]
    loose_instance, tight_instance = {"a": 2, "b": 3}, {"a": 3, "b": 3, "tight": True}
    attained_bound_result, unattained_bound_result = check_formulas(
        formulas, [loose_instance, tight_instance], marks=["tight"] * 2
    )
    assert not attained_bound_result.error
    assert (
        unattained_bound_result.error == "it is false that instance 2 of 2 makes it tight: 18 ≥ 9"
    )
    assert "tight=True" in check_formulas(formulas[:1], [loose_instance], marks=["tight"])[0].error
