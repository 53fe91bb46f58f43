package svg

import "strings"

// condition says whether a screen applies some rules.
type condition struct {
	never bool
	doubt string // names what it depends on, if it may or may not
}

// within returns the condition for rules that need both c and a list of media queries.
func (c condition) within(queries, name string) condition {
	unsure := false
	for query := range strings.SplitSeq(strings.ToLower(queries), ",") {
		words := strings.Fields(strings.ReplaceAll(query, "(", " ("))
		if len(words) == 0 {
			if strings.TrimSpace(queries) == "" {
				return c
			}
			continue
		}
		negated := words[0] == "not"
		if len(words) > 1 && (negated || words[0] == "only") {
			words = words[1:]
		}
		switch screen := words[0] == "screen" || words[0] == "all"; {
		case words[0][0] == '(', screen && len(words) > 1:
			unsure = true
		case screen != negated:
			return c
		}
	}
	if unsure {
		c.doubt = name
	} else {
		c.never = true
	}
	return c
}
