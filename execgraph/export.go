package execgraph

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
)

type jsonPlan struct {
	Name  string     `json:"name"`
	Nodes []jsonNode `json:"nodes"`
	Edges []jsonEdge `json:"edges"`
}

type jsonNode struct {
	Path       string   `json:"path"`
	Name       string   `json:"name"`
	Kind       string   `json:"kind"`
	Parent     string   `json:"parent"`
	Hint       string   `json:"hint,omitempty"`
	Definition *string  `json:"definition,omitempty"`
	Reads      []string `json:"reads,omitempty"`
	Writes     []string `json:"writes,omitempty"`
}

type jsonEdge struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// WriteJSON writes the plan as an object with "name", "nodes" and "edges".
// A node has "path", "name", "kind" and "parent"; a "hint" if it does work; and a
// "definition" if it nests one. An edge has the paths "from" and "to".
func (p *Plan) WriteJSON(w io.Writer) error {
	doc := jsonPlan{Name: p.root.node.name, Nodes: []jsonNode{}, Edges: []jsonEdge{}}
	for _, in := range p.Instances() {
		node := jsonNode{Path: in.path, Name: in.node.name, Kind: in.node.kind, Parent: in.parent.path}
		node.Reads, node.Writes = portNames(in.reads), portNames(in.writes)
		if in.hasWork() {
			node.Hint = in.Hints().String()
		}
		if in.topology != nil {
			node.Definition = &in.topology.name
		}
		doc.Nodes = append(doc.Nodes, node)
		for _, to := range in.after {
			doc.Edges = append(doc.Edges, jsonEdge{in.path, to.path})
		}
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(doc)
}

// WriteDOT writes the plan for Graphviz. A nested definition is a cluster,
// with a folder that carries its edges.
func (p *Plan) WriteDOT(w io.Writer) error {
	instances := p.Instances()
	ids := make(map[*Instance]int, len(instances))
	for i, in := range instances {
		ids[in] = i
	}
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "digraph \"%s\" {\n\tnode [shape=box];\n", dotEscape(p.root.node.name))
	writeDOTNodes(out, p.root.children, ids, "\t")
	for _, from := range instances {
		for _, to := range from.after {
			fmt.Fprintf(out, "\tn%d -> n%d;\n", ids[from], ids[to])
		}
	}
	fmt.Fprintln(out, "}")
	return out.Flush()
}

func writeDOTNodes(out io.Writer, instances []*Instance, ids map[*Instance]int, indent string) {
	for _, in := range instances {
		label := dotEscape(in.node.name)
		if in.hasWork() {
			label += `\n` + in.Hints().String()
		}
		if len(in.reads) > 0 {
			label += `\nreads ` + dotEscape(strings.Join(portNames(in.reads), ", "))
		}
		if len(in.writes) > 0 {
			label += `\nwrites ` + dotEscape(strings.Join(portNames(in.writes), ", "))
		}
		if in.topology == nil {
			fmt.Fprintf(out, "%sn%d [label=\"%s\"];\n", indent, ids[in], label)
			continue
		}
		fmt.Fprintf(out, "%ssubgraph cluster_%d {\n", indent, ids[in])
		fmt.Fprintf(out, "%s\tlabel=\"%s\";\n", indent, dotEscape(in.topology.name))
		fmt.Fprintf(out, "%s\tn%d [label=\"%s\", shape=folder];\n", indent, ids[in], label)
		writeDOTNodes(out, in.children, ids, indent+"\t")
		fmt.Fprintf(out, "%s}\n", indent)
	}
}

// dotEscape makes text safe between quotes, where Graphviz gives meaning to
// backslashes and to HTML entities.
func dotEscape(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			escaped.WriteString(`\` + string(r))
		case r == '&':
			escaped.WriteString("&amp;")
		case !unicode.IsPrint(r):
			escaped.WriteString(`\` + strings.Trim(strconv.QuoteRune(r), "'"))
		default:
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}
