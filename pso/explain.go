package pso

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strconv"
)

// Differences says how a request differs from the nearest PSO that is ready, as
// lines such as "normal_map: 1, was unset". It returns nil if none is ready.
func (p *Pool) Differences(r *Request) []string {
	var nearest *Handle
	best := 0
	p.mu.Lock()
	for _, h := range p.handles {
		if h.state != ready || h.request == r {
			continue
		}
		d := distance(r, h.request)
		if nearest == nil || d < best || d == best && bytes.Compare(h.key[:], nearest.key[:]) < 0 {
			nearest, best = h, d
		}
	}
	p.mu.Unlock()
	if nearest == nil {
		return nil
	}

	is, was := traits(r), traits(nearest.request)
	for name := range was {
		if _, ok := is[name]; !ok {
			is[name] = "unset"
		}
	}
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(is)) {
		old, ok := was[name]
		if !ok {
			old = "unset"
		}
		if is[name] != old {
			lines = append(lines, fmt.Sprintf("%s: %s, was %s", name, is[name], old))
		}
	}
	return lines
}

// distance is a quick measure for the search, which runs inside a frame.
func distance(a, b *Request) int {
	sa, sb := &a.State, &b.State
	const otherType = 100
	return otherType*int(bit(a.Hlms != b.Hlms)) +
		unshared(a.Properties, b.Properties) + unshared(a.Pieces, b.Pieces) + unshared(sa.Textures, sb.Textures) +
		int(bit(sa.Layout != sb.Layout)+bit(sa.Topology != sb.Topology)+bit(sa.Blend != sb.Blend)+
			bit(sa.Depth != sb.Depth)+bit(sa.Wireframe != sb.Wireframe)+bit(sa.Target != sb.Target))
}

// unshared counts the elements that are in only one of two short lists.
func unshared[T comparable](a, b []T) int {
	count := len(a) + len(b)
	for _, element := range a {
		if slices.Contains(b, element) {
			count -= 2
		}
	}
	return count
}

// traits names everything in a request.
func traits(r *Request) map[string]string {
	s := &r.State
	named := map[string]string{
		"Hlms type":     r.Hlms,
		"vertex layout": fmt.Sprint(s.Layout),
		"topology":      fmt.Sprint(s.Topology),
		"blend":         fmt.Sprintf("%+v", s.Blend),
		"depth":         fmt.Sprintf("%+v", s.Depth),
		"wireframe":     strconv.FormatBool(s.Wireframe),
		"target":        fmt.Sprintf("%+v", s.Target),
	}
	for _, property := range r.Properties {
		named[property.Name] = fmt.Sprint(property.Value)
	}
	for _, piece := range r.Pieces {
		named["piece "+piece.Name] = hash([]byte(piece.Text)).String()[:8]
	}
	for _, slot := range s.Textures {
		named["texture "+slot.Name] = fmt.Sprintf("%+v", slot.Shape)
		named["sampler "+slot.Name] = fmt.Sprintf("%+v", slot.Sampler)
	}
	return named
}
