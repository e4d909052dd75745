package numpy

import (
	"strconv"
	"strings"
)

// maxNesting is how deep a header's brackets may go. Only structured dtypes go past 2.
const maxNesting = 32

// literal reads the subset of Python that a header is written in.
type literal struct {
	rest   string
	failed bool
}

// parseLiteral returns a string, an int, a bool, a []any or a map[string]any, or nil if text is none.
func parseLiteral(text string) any {
	l := literal{rest: text}
	if value := l.value(0); !l.failed && strings.TrimSpace(l.rest) == "" {
		return value
	}
	return nil
}

func (l *literal) accept(token string) (found bool) {
	l.rest, found = strings.CutPrefix(strings.TrimLeft(l.rest, " \t\r\n"), token)
	return found
}

func (l *literal) require(condition bool) { l.failed = l.failed || !condition }

func (l *literal) value(nesting int) any {
	switch l.require(nesting <= maxNesting); {
	case l.failed:
		return nil
	case l.accept("True"):
		return true
	case l.accept("False"):
		return false
	case l.accept("'"):
		return l.text('\'')
	case l.accept(`"`):
		return l.text('"')
	case l.accept("("):
		return l.sequence(")", nesting+1)
	case l.accept("["):
		return l.sequence("]", nesting+1)
	case l.accept("{"):
		return l.dictionary(nesting + 1)
	}
	after := strings.TrimLeft(l.rest, "-0123456789")
	n, err := strconv.Atoi(l.rest[:len(l.rest)-len(after)])
	l.require(err == nil)
	l.rest = strings.TrimPrefix(after, "L") // Python 2's long
	return n
}

// text leaves escapes as they are, since only the names of fields have any.
func (l *literal) text(quote byte) string {
	for i := 0; i < len(l.rest); i++ {
		switch l.rest[i] {
		case '\\':
			i++
		case quote:
			text := l.rest[:i]
			l.rest = l.rest[i+1:]
			return text
		}
	}
	l.failed = true
	return ""
}

func (l *literal) items(closer string, item func()) {
	for !l.failed && !l.accept(closer) {
		if item(); !l.accept(",") {
			l.require(l.accept(closer))
			return
		}
	}
}

func (l *literal) sequence(closer string, nesting int) []any {
	var values []any
	l.items(closer, func() { values = append(values, l.value(nesting)) })
	return values
}

func (l *literal) dictionary(nesting int) map[string]any {
	values := map[string]any{}
	l.items("}", func() {
		key, isText := l.value(nesting).(string)
		_, seen := values[key]
		l.require(isText && !seen && l.accept(":"))
		values[key] = l.value(nesting)
	})
	return values
}
