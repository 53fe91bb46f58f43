package crs

import (
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
)

// maxDepth limits the nesting of WKT. Real descriptions stay under 10.
const maxDepth = 32

// node is KEYWORD[...] in WKT. A nil node has no values and no children.
type node struct {
	keyword  string   // in upper case
	values   []string // texts, numbers and bare words
	children []*node
}

func (n *node) text(i int) string {
	if n == nil || i >= len(n.values) {
		return ""
	}
	return n.values[i]
}

// number returns NaN if value i is missing or no number.
func (n *node) number(i int) float64 {
	value, err := strconv.ParseFloat(n.text(i), 64)
	if err != nil {
		return math.NaN()
	}
	return value
}

// all yields the children that have one of the keywords.
func (n *node) all(keywords ...string) iter.Seq[*node] {
	return func(yield func(*node) bool) {
		if n == nil {
			return
		}
		for _, child := range n.children {
			if slices.Contains(keywords, child.keyword) && !yield(child) {
				return
			}
		}
	}
}

// child returns the first of all, or nil.
func (n *node) child(keywords ...string) *node {
	for child := range n.all(keywords...) {
		return child
	}
	return nil
}

// String is the same for texts that differ only in layout.
func (n *node) String() string { return fmt.Sprintf("%s%q%v", n.keyword, n.values, n.children) }

// looksLikeWKT reports whether text starts with a keyword and a bracket.
func looksLikeWKT(text string) bool {
	s := scanner{text: text}
	return !strings.Contains(s.word(), ":") && s.accept("[(")
}

// parseNodes returns the first node of text. Esri writes a vertical system
// after the horizontal one, following a comma.
func parseNodes(text string) (*node, error) {
	s := scanner{text: text}
	keyword := s.word()
	s.accept("[(")
	root, err := s.node(keyword, 1)
	if err == nil && !s.accept(",") && s.at < len(text) {
		return nil, s.expected("the end")
	}
	return root, err
}

type scanner struct {
	text string
	at   int
}

const blanks = " \t\r\n"

// node reads what follows a keyword's opening bracket.
func (s *scanner) node(keyword string, depth int) (*node, error) {
	if depth > maxDepth {
		return nil, fmt.Errorf("the WKT is nested deeper than the limit of %d", maxDepth)
	}
	n := &node{keyword: strings.ToUpper(keyword)}
	for more := true; more; more = s.accept(",") {
		if s.accept(`"`) {
			n.values = append(n.values, s.quoted())
			continue
		}
		switch word := s.word(); {
		case word == "":
			return nil, s.expected("a value")
		case s.accept("[("):
			child, err := s.node(word, depth+1)
			if err != nil {
				return nil, err
			}
			n.children = append(n.children, child)
		default:
			n.values = append(n.values, word)
		}
	}
	if !s.accept("])") {
		return nil, s.expected("a comma or a closing bracket")
	}
	return n, nil
}

// accept skips blanks, and then one byte if it is in the set.
func (s *scanner) accept(set string) bool {
	s.skipBlanks()
	if s.at == len(s.text) || strings.IndexByte(set, s.text[s.at]) < 0 {
		return false
	}
	s.at++
	return true
}

func (s *scanner) skipBlanks() { s.at = len(s.text) - len(strings.TrimLeft(s.text[s.at:], blanks)) }

func (s *scanner) word() string {
	s.skipBlanks()
	return s.until(blanks + `[](),"`)
}

// quoted reads to the closing quote. A doubled quote stands for one.
func (s *scanner) quoted() string {
	var text strings.Builder
	for {
		text.WriteString(s.until(`"`))
		if !strings.HasPrefix(s.text[s.at:], `""`) {
			s.accept(`"`)
			return text.String()
		}
		text.WriteByte('"')
		s.at += 2
	}
}

func (s *scanner) until(set string) string {
	rest := s.text[s.at:]
	if end := strings.IndexAny(rest, set); end >= 0 {
		rest = rest[:end]
	}
	s.at += len(rest)
	return rest
}

func (s *scanner) expected(what string) error {
	return fmt.Errorf("the WKT is damaged: expected %s at byte %d", what, s.at)
}
