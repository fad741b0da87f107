package model

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/unwedge/unwedge/mrcio"
)

// These limits also bound the work on a file whose aliases refer to each other.
const (
	maxEntries   = 1000
	maxNesting   = 8
	maxDictBytes = 4096
)

var typography = strings.NewReplacer("\u00a0", " ", "\ufeff", "", "\u200b", "", "\x1a", "", "“", `"`, "”", `"`)

// entry is a value that isn't a mapping, under its keys joined by dots.
type entry struct {
	name  string
	line  int
	value *yaml.Node
}

// flattening collects a document's entries.
type flattening struct {
	entries []entry
	visits  int
	bytes   int // of the keys and values, with each alias expanded
}

func parseEntries(raw []byte) ([]entry, error) {
	var document yaml.Node
	text, err := mrcio.DecodeText(raw)
	if err != nil {
		return nil, err
	}
	// Text that is copied from a web page brings no-break spaces and curly quotes along, or the fences round a block of code.
	raw = []byte(typography.Replace(text))
	if err := yaml.Unmarshal(raw, &document); err != nil {
		if before, _, fenced := bytes.Cut(raw, []byte("```")); fenced {
			return nil, fmt.Errorf("line %d: ``` is Markdown, not YAML; delete those lines", 1+bytes.Count(before, []byte("\n")))
		}
		return nil, fmt.Errorf("it is not valid YAML (%s); indent with spaces, and quote paths that hold a colon or a backslash with '",
			strings.TrimPrefix(err.Error(), "yaml: "))
	}
	if len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode {
		return nil, nil
	}
	var f flattening
	err = f.add("", document.Content[0], 0)
	return f.entries, err
}

func (f *flattening) add(name string, node *yaml.Node, nesting int) error {
	line := node.Line
	if f.visits++; f.visits > maxEntries || nesting > maxNesting {
		return fmt.Errorf("line %d: it has more than %d keys or %d levels, so it is not ddw's configuration", line, maxEntries, maxNesting)
	}
	node = resolved(node)
	f.bytes += len(name) + len(node.Value)
	for _, item := range node.Content {
		f.bytes += 1 + len(resolved(item).Value)
	}
	if f.bytes > 2*maxConfigBytes {
		return fmt.Errorf("line %d: its aliases expand it past %d MiB, so it is not ddw's configuration", line, 2*maxConfigBytes>>20)
	}
	// ddw also takes a dictionary as a string in Python's notation, which YAML can read.
	var inner yaml.Node
	if strings.HasSuffix(name, "_dict") && len(node.Value) < maxDictBytes &&
		yaml.Unmarshal([]byte(node.Value), &inner) == nil && len(inner.Content) == 1 {
		node = inner.Content[0]
	}
	if node.Kind != yaml.MappingNode {
		f.set(entry{name, line, node})
		return nil
	}
	// Merged mappings go first, so that a mapping's own keys overrule theirs.
	for _, merges := range []bool{true, false} {
		for i := 0; i+1 < len(node.Content); i += 2 {
			key := node.Content[i]
			inside := name
			if (key.Tag == "!!merge") != merges {
				continue
			}
			if !merges {
				inside = strings.TrimPrefix(name+"."+strings.Trim(strconv.Quote(key.Value), `"`), ".")
			}
			if err := f.add(inside, node.Content[i+1], nesting+1); err != nil {
				return err
			}
		}
	}
	return nil
}

// set lets the last of two equal keys win, as Python's reader does. A key with an empty value is ignored.
func (f *flattening) set(added entry) {
	if added.value.Tag == "!!null" || added.value.Value == "None" {
		return
	}
	for i := range f.entries {
		if f.entries[i].name == added.name {
			f.entries[i] = added
			return
		}
	}
	f.entries = append(f.entries, added)
}

func resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// items returns the entries of a list. A lone value counts as a list of one.
func (e entry) items() []entry {
	if e.value.Kind != yaml.SequenceNode {
		return []entry{e}
	}
	var items []entry
	for _, node := range e.value.Content {
		items = append(items, entry{e.name, node.Line, resolved(node)})
	}
	return items
}

func (e entry) mustBe(wanted string) error {
	found := fmt.Sprintf("%.40q", e.value.Value)
	if e.value.Kind != yaml.ScalarNode {
		found = "a list or a mapping"
	}
	return fmt.Errorf("line %d: %s is %s; give %s", e.line, e.name, found, wanted)
}

func paths(target *[]string) func(entry) error {
	return func(e entry) error {
		for _, item := range e.items() {
			if item.value.Kind != yaml.ScalarNode || item.value.Value == "" {
				return item.mustBe("the paths of files")
			}
			*target = append(*target, item.value.Value)
		}
		return nil
	}
}

// number returns a reader that parses the text whatever its YAML type, since ddw takes "4e-4" quoted or not.
func number[T int | uint64 | float64](target *T, low, high float64) func(entry) error {
	return func(e entry) error {
		value, err := strconv.ParseFloat(strings.TrimSpace(e.value.Value), 64)
		if err == nil && value >= low && value <= high && float64(T(value)) == value {
			*target = T(value)
			return nil
		}
		if T(1)/2 == 0 {
			return e.mustBe(fmt.Sprintf("a whole number from %.0f to %.0f", low, high))
		}
		return e.mustBe(fmt.Sprintf("a number from %g to %g, with a point for decimals", low, high))
	}
}

func triple(target *[]int, high float64) func(entry) error {
	return func(e entry) error {
		items := e.items()
		if len(items) != 3 {
			return e.mustBe("three whole numbers, as in [64, 80, 80]")
		}
		*target = make([]int, len(items))
		for i, item := range items {
			if err := number(&(*target)[i], 1, high)(item); err != nil {
				return err
			}
		}
		return nil
	}
}
