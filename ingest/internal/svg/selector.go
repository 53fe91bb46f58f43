package svg

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tdewolff/parse/v2/css"
)

// selector is a chain of tags, classes and ids joined by descendant and child combinators.
type selector struct {
	compounds   []compound
	specificity [3]int // ids, classes, tags
	// doubt names a condition that was left out, so that the selector matches
	// every element that it might apply to, and those can be refused.
	doubt string
}

type compound struct {
	tag, id string
	classes []string
	child   bool // of the compound before it, and not merely a descendant
}

// ancestral marks the key of a rule that applies below the element that has it.
const ancestral = "^"

// key returns what to file a selector under, so that few elements need try it: an id
// or class of its subject, or else of an ancestor, or else the subject's tag.
func (s *sheet) key(sel selector) string {
	mark := ""
	for _, c := range slices.Backward(sel.compounds) {
		switch {
		case c.id != "":
			return mark + "#" + c.id
		case len(c.classes) > 0:
			return mark + "." + slices.MinFunc(c.classes, func(a, b string) int { return len(s.rules[mark+"."+a]) - len(s.rules[mark+"."+b]) })
		}
		mark = ancestral
	}
	return sel.compounds[len(sel.compounds)-1].tag
}

// parseSelectors reads a list, leaving out what applies only while a user interacts.
func parseSelectors(tokens []css.Token) (list []selector) {
	start, depth := 0, 0
	for i := 0; i <= len(tokens); i++ {
		if i < len(tokens) && (depth > 0 || tokens[i].TokenType != css.CommaToken) {
			depth += nesting(tokens[i])
			continue
		}
		if s, ok := parseSelector(tokens[start:i]); ok {
			list = append(list, s)
		}
		start = i + 1
	}
	return list
}

func nesting(token css.Token) int {
	switch token.TokenType {
	case css.FunctionToken, css.LeftParenthesisToken, css.LeftBracketToken:
		return 1
	case css.RightParenthesisToken, css.RightBracketToken:
		return -1
	}
	return 0
}

func parseSelector(tokens []css.Token) (s selector, ok bool) {
	s.compounds = []compound{{}}
	doubtful, depth, previous := false, 0, ""
	for _, token := range tokens {
		last, text := &s.compounds[len(s.compounds)-1], string(token.Data)
		switch {
		case depth > 0, text == "*", text == ".":
		case previous == ":" && slices.Contains([]string{"hover", "active", "focus", "focus-visible", "target"}, text):
			return s, false
		case previous == ":", strings.Contains(text, `\`):
			doubtful = true
		case token.TokenType == css.IdentToken && previous == ".":
			last.classes = append(last.classes, text)
			s.specificity[1]++
		case token.TokenType == css.IdentToken:
			last.tag = text
			s.specificity[2]++
		case token.TokenType == css.HashToken:
			last.id = text[1:]
			s.specificity[0]++
		case text == " ", text == ">":
			s.compounds = append(s.compounds, compound{child: text == ">"})
		case text == "+", text == "~", text == "|":
			s.compounds, doubtful = []compound{{}}, true
		default:
			doubtful = true
		}
		depth, previous = depth+nesting(token), text
	}
	if doubtful {
		s.doubt = fmt.Sprintf("the CSS selector %.60q", join(tokens))
	}
	return s, len(tokens) > 0
}

// matches reports whether e is the subject of a chain of compounds.
func (s *sheet) matches(chain []compound, e *element) bool {
	subject, rest := chain[len(chain)-1], chain[:len(chain)-1]
	classes := e.get("class")
	s.steps += 1 + len(e.attrs)/8 + len(subject.classes)*(1+len(classes)/8)
	if s.steps > s.maxSteps || subject.tag != "" && subject.tag != e.name || subject.id != "" && subject.id != e.get("id") {
		return false
	}
	for _, class := range subject.classes {
		if !slices.Contains(strings.Fields(classes), class) {
			return false
		}
	}
	if len(rest) == 0 {
		return true
	}
	for e = e.parent; e != nil; e = e.parent {
		if found := s.matches(rest, e); found || subject.child {
			return found
		}
	}
	return false
}
