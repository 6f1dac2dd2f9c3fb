package describe

import "strings"

// LaTeX escapes text, and spells out the mathematical signs that TeX's text fonts lack.
func LaTeX(s string) string {
	var out strings.Builder
	var last rune
	for _, r := range s {
		if strings.ContainsRune("-,'", r) && r == last { // TeX would join the two
			out.WriteString(`\kern0pt{}`)
		}
		switch escape, ok := latexEscapes[r]; {
		case ok:
			out.WriteString(escape)
		case strings.ContainsRune("#$%&_{}", r):
			out.WriteString(`\` + string(r))
		case strings.ContainsRune("[]*", r): // after \\ they would be read as its options
			out.WriteString("{" + string(r) + "}")
		default:
			out.WriteRune(r)
		}
		last = r
	}
	return out.String()
}

// signs has pairs of a character and what makes it in a formula.
const signs = `α \alpha β \beta γ \gamma δ \delta ε \epsilon ζ \zeta η \eta θ \theta ι \iota κ \kappa λ \lambda μ \mu
	ν \nu ξ \xi ο o π \pi ρ \rho ς \varsigma σ \sigma τ \tau υ \upsilon φ \phi χ \chi ψ \psi ω \omega
	Γ \Gamma Δ \Delta Θ \Theta Λ \Lambda Ξ \Xi Π \Pi Σ \Sigma Φ \Phi Ψ \Psi Ω \Omega
	→ \rightarrow ← \leftarrow ↔ \leftrightarrow ↑ \uparrow ↓ \downarrow ⇒ \Rightarrow ↦ \mapsto
	× \times − - ± \pm · \cdot ≤ \leq ≥ \geq ≠ \neq ≈ \approx ∼ \sim ∝ \propto ≪ \ll ≫ \gg ‖ \| ⟨ \langle ⟩ \rangle
	√ \surd ∞ \infty ∑ \sum ∏ \prod ∫ \int ∂ \partial ∇ \nabla ∈ \in ⊙ \odot ⊗ \otimes ∘ \circ ⋆ \star ℓ \ell ′ {}' ⊤ \top
	⁰ {}^0 ¹ {}^1 ² {}^2 ³ {}^3 ⁴ {}^4 ⁵ {}^5 ⁶ {}^6 ⁷ {}^7 ⁸ {}^8 ⁹ {}^9 ⁻ {}^- ⁺ {}^+ ⁿ {}^n ᵀ {}^\top ᐟ {}^/
	₀ {}_0 ₁ {}_1 ₂ {}_2 ₃ {}_3 ₄ {}_4 ₅ {}_5 ₆ {}_6 ₇ {}_7 ₈ {}_8 ₉ {}_9 ᵢ {}_i ⱼ {}_j ₖ {}_k ₘ {}_m ₙ {}_n`

var latexEscapes = func() map[rune]string {
	escapes := map[rune]string{
		'\\': `\textbackslash{}`, '~': `\textasciitilde{}`, '^': `\textasciicircum{}`, '`': `\textasciigrave{}`,
		'<': `\textless{}`, '>': `\textgreater{}`, '|': `\textbar{}`,
		'–': `\textendash{}`, '…': `\ldots{}`, '\u00a0': "~", '\u2009': `\,`, '\u202f': `\,`,
	}
	for pairs := strings.Fields(signs); len(pairs) > 0; pairs = pairs[2:] {
		escapes[[]rune(pairs[0])[0]] = "$" + pairs[1] + "$"
	}
	return escapes
}()
