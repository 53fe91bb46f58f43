package svg

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/css"
)

var errExternalSheet = errors.New("an external style sheet is not supported; put its rules in a <style> element")

// declaration is an attribute or a CSS property.
type declaration struct {
	name, value string
	important   bool
}

// matters reports whether a CSS property can change which points a shape holds.
func matters(property string) bool {
	switch property {
	case "all", "display", "fill-rule", "clip-path", "mask", "mask-image", "overflow",
		"transform", "transform-origin", "transform-box", "translate", "rotate", "scale", "offset-path",
		"x", "y", "width", "height", "cx", "cy", "r", "rx", "ry", "d":
		return true
	}
	return false
}

// rule is one selector with the declarations that matter.
type rule struct {
	selector
	order        int
	declarations []declaration
}

// sheet holds rules under their keys.
type sheet struct {
	rules           map[string][]*rule
	inline          map[string][]declaration // by the text of a style attribute, which editors repeat
	count           int
	steps, maxSteps int // of matching, which a hostile sheet could make endless
}

// cascade puts each element's styles before its attributes, the strongest first.
func (d *document) cascade() error {
	const freeSteps, stepsPerByte = 1 << 26, 16
	s := sheet{rules: map[string][]*rule{}, inline: map[string][]declaration{}, maxSteps: freeSteps + stepsPerByte*d.size}
	for _, e := range d.elements {
		if kind := e.keyword("type"); e.name == "style" && (kind == "" || kind == "text/css") {
			if err := s.add(e.text, condition{}.within(e.get("media"), "<style media>")); err != nil {
				return fmt.Errorf("%v: %w", e, err)
			}
		}
	}
	if s.apply(d.root, nil); s.steps > s.maxSteps {
		return fmt.Errorf("matching the style sheet takes more than the limit of %d steps; export with presentation attributes instead", s.maxSteps)
	}
	return nil
}

// apply styles e and all below it. Handed are the rules filed under its ancestors.
func (s *sheet) apply(e *element, handed []*rule) {
	styles := s.match(e, handed)
	if text := e.get("style"); text != "" {
		inline, known := s.inline[text]
		if !known {
			inline = parseInline(text)
			s.inline[text] = inline
		}
		styles = append(styles, inline...)
	}
	var strongest []declaration
	for _, important := range [...]bool{true, false} {
		for _, style := range slices.Backward(styles) {
			known := slices.ContainsFunc(strongest, func(d declaration) bool { return d.name == style.name })
			if style.important == important && !known {
				strongest = append(strongest, style)
			}
		}
	}
	if strongest != nil {
		e.attrs = slices.Concat(strongest, e.attrs)
	}
	if len(e.children) > 0 {
		handed = s.filed(handed, ancestral, e)
	}
	for _, child := range e.children {
		s.apply(child, handed)
	}
}

// filed appends the rules that are filed under e's id and classes.
func (s *sheet) filed(to []*rule, mark string, e *element) []*rule {
	add := func(rules []*rule) {
		if s.steps += len(rules); s.steps <= s.maxSteps {
			to = append(to, rules...)
		}
	}
	add(s.rules[mark+"#"+e.get("id")])
	for class := range strings.FieldsSeq(e.get("class")) {
		add(s.rules[mark+"."+class])
	}
	return to
}

// match returns what the sheet declares for e, the weakest first.
func (s *sheet) match(e *element, handed []*rule) (styles []declaration) {
	if s.count == 0 {
		return nil
	}
	var matched []*rule
	for _, rules := range [...][]*rule{s.rules[""], s.rules[e.name], handed, s.filed(nil, "", e)} {
		for _, r := range rules {
			if s.steps > s.maxSteps {
				return nil
			}
			if s.matches(r.compounds, e) {
				matched = append(matched, r)
				s.steps += 16 * len(r.declarations) // each is copied and sorted
			}
		}
	}
	slices.SortFunc(matched, func(a, b *rule) int {
		return cmp.Or(slices.Compare(a.specificity[:], b.specificity[:]), a.order-b.order)
	})
	for _, r := range matched {
		if r.doubt == "" {
			styles = append(styles, r.declarations...)
			continue
		}
		e.unsupported = r.declarations[0].name + " set by " + r.doubt
		if slices.ContainsFunc(r.declarations, func(d declaration) bool { return d.name == "display" }) {
			styles = append(styles, declaration{"display", "inline", true}) // so that it is reached, and refused
		}
	}
	return styles
}

// add reads a style sheet. Like a browser, it passes over what is malformed.
func (s *sheet) add(text string, when condition) error {
	type block struct {
		condition
		atRule       string
		selectors    []selector
		declarations []declaration
	}
	open := []block{{condition: when}}
	parser := css.NewParser(parse.NewInputString(text), false)
	for {
		grammar, _, name := parser.Next()
		top := &open[len(open)-1]
		switch grammar {
		case css.ErrorGrammar:
			if !parser.HasParseError() {
				return nil
			}
		case css.AtRuleGrammar:
			if string(name) == "@import" && !top.never && !strings.Contains(join(parser.Values()), "//fonts.") {
				return errExternalSheet
			}
		case css.BeginAtRuleGrammar:
			inner := block{condition: condition{top.never, string(name)}, atRule: string(name), selectors: top.selectors}
			if inner.atRule == "@media" {
				inner.condition = top.within(join(parser.Values()), "@media")
			}
			open = append(open, inner)
		case css.BeginRulesetGrammar:
			inner := block{condition: top.condition, selectors: parseSelectors(parser.Values())}
			if top.selectors != nil {
				inner.doubt = "a nested CSS rule"
			}
			if strings.HasSuffix(top.atRule, "keyframes") {
				inner.selectors = []selector{{compounds: []compound{{}}}}
			}
			open = append(open, inner)
		case css.DeclarationGrammar:
			top.declarations = appendDeclaration(top.declarations, string(name), parser.Values())
		case css.EndRulesetGrammar, css.EndAtRuleGrammar:
			for _, sel := range top.selectors {
				if len(top.declarations) > 0 && !top.never {
					sel.doubt = cmp.Or(top.doubt, sel.doubt)
					s.count++
					key := s.key(sel)
					s.rules[key] = append(s.rules[key], &rule{sel, s.count, top.declarations})
				}
			}
			open = open[:max(len(open)-1, 1)]
		}
	}
}

func parseInline(text string) (declarations []declaration) {
	parser := css.NewParser(parse.NewInputString(text), true)
	for {
		grammar, _, name := parser.Next()
		if grammar == css.DeclarationGrammar {
			declarations = appendDeclaration(declarations, string(name), parser.Values())
		} else if grammar == css.ErrorGrammar && !parser.HasParseError() {
			return declarations
		}
	}
}

func appendDeclaration(to []declaration, name string, tokens []css.Token) []declaration {
	if !matters(name) {
		return to
	}
	value, priority, _ := strings.Cut(join(tokens), "!")
	value = strings.TrimSpace(value)
	fillRules := []string{"evenodd", "nonzero", "inherit", "initial", "unset", "revert", "revert-layer"}
	if value == "" || name == "fill-rule" && !strings.Contains(value, "(") && !slices.Contains(fillRules, strings.ToLower(value)) {
		return to // a browser drops it, so that a weaker one holds
	}
	return append(to, declaration{name, value, strings.EqualFold(priority, "important")})
}

func join(tokens []css.Token) string {
	var text strings.Builder
	for _, token := range tokens {
		text.Write(token.Data)
	}
	return text.String()
}
