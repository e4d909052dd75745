package plugin

import (
	"bytes"
	"strings"
	"sync"

	"github.com/kiln/kiln/internal/printable"
)

const (
	// maxText bounds each text from a plugin that goes into an error.
	maxText = 4 << 10
	// maxGreeting has room for a certificate.
	maxGreeting = 8 << 10
)

// transcript keeps the start and the end of what a plugin prints. Go's runtime
// gives the cause of a crash first, and Python's gives it last.
type transcript struct {
	mu         sync.Mutex
	head, tail []byte
	skipped    bool
}

func (t *transcript) Write(text []byte) (int, error) {
	const headSize, tailSize = maxText / 8, maxText * 3 / 4
	t.mu.Lock()
	defer t.mu.Unlock()
	first := min(len(text), headSize-len(t.head))
	t.head, t.tail = append(t.head, text[:first]...), append(t.tail, text[first:]...)
	if len(t.tail) > tailSize {
		t.tail, t.skipped = append(t.tail[:0], t.tail[len(t.tail)-tailSize:]...), true
	}
	return len(text), nil
}

// String is safe to print, with each line indented.
func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	gap := ""
	if t.skipped {
		gap = "\n...\n"
	}
	var text strings.Builder
	for line := range strings.Lines(string(t.head) + gap + string(t.tail)) {
		text.WriteString("\n    " + displayable(strings.TrimRight(line, "\r\n")))
	}
	return text.String()
}

// displayable shortens a plugin's text, and escapes what a terminal would act on.
func displayable(text string) string {
	return printable.Escape(text[:min(len(text), maxText)], func(r rune) string {
		if r == '\t' {
			return "\t"
		}
		return printable.Text(string(r))
	})
}

// greeting takes the first line of a plugin's standard output, and passes on the rest.
type greeting struct {
	line []byte
	// complete is closed when line is.
	complete chan struct{}
	rest     *transcript
}

func (g *greeting) Write(text []byte) (int, error) {
	select {
	case <-g.complete:
		return g.rest.Write(text)
	default:
	}
	line, rest, ended := bytes.Cut(text, []byte("\n"))
	if g.line = append(g.line, line...); ended || len(g.line) > maxGreeting {
		close(g.complete)
	}
	_, err := g.rest.Write(rest)
	return len(text), err
}
