package manual

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const rootDir = "../.."

var (
	root = os.DirFS(rootDir)

	fenced  = regexp.MustCompile("(?ms)^```.*?^```$")
	span    = regexp.MustCompile("`[^`\n]+`")
	link    = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading = regexp.MustCompile(`(?m)^#+ (.+)$`)
	// GitHub drops these from a heading to make its anchor.
	punctuation = regexp.MustCompile(`[^\pL\pN_ -]`)
	sourcePath  = regexp.MustCompile("`([\\w.]+/[\\w./-]+\\.(?:go|py|md|proto))`")
)

// pages returns the text of each page by its path from the root.
func pages(t *testing.T) map[string]string {
	names, err := fs.Glob(root, "docs/*.md")
	require.NoError(t, err)
	texts := map[string]string{}
	for _, name := range append(names, "README.md", "CHANGELOG.md") {
		text, err := fs.ReadFile(root, name)
		require.NoError(t, err)
		texts[name] = strings.ReplaceAll(string(text), "\r\n", "\n")
	}
	return texts
}

func anchors(page string) (found []string) {
	for _, match := range heading.FindAllStringSubmatch(fenced.ReplaceAllString(page, ""), -1) {
		found = append(found, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return found
}

func TestLinksLeadSomewhere(t *testing.T) {
	all := pages(t)
	for name, text := range all {
		for _, match := range link.FindAllStringSubmatch(span.ReplaceAllString(fenced.ReplaceAllString(text, ""), ""), -1) {
			if strings.Contains(match[1], "://") {
				continue
			}
			file, anchor, hasAnchor := strings.Cut(match[1], "#")
			target := name
			if file != "" {
				target = path.Join(path.Dir(name), file)
			}
			if _, err := fs.Stat(root, target); assert.NoError(t, err, name) && hasAnchor {
				assert.Contains(t, anchors(all[target]), anchor, "%s links to %s", name, match[1])
			}
		}
	}
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	all := pages(t)
	for name := range all {
		assert.True(t, name == "README.md" || strings.Contains(all["README.md"], "]("+name+")"), name)
	}
}

func TestTheFilesToExtendExist(t *testing.T) {
	matches := sourcePath.FindAllStringSubmatch(pages(t)["docs/extending.md"], -1)
	require.NotEmpty(t, matches)
	for _, match := range matches {
		_, err := fs.Stat(root, match[1])
		assert.NoError(t, err)
	}
}
