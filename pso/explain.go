package pso

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/kiln-render/kiln/internal/psostate"
)

// Differences says how a request differs from the nearest PSO that is ready, as
// lines such as "normal_map: 1, was unset". It returns nil if none is ready.
func (p *Pool) Differences(r *Request) []string {
	nearest := p.nearest(r)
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

// nearest runs inside a frame, for each miss, so it holds the lock only to list
// the candidates.
func (p *Pool) nearest(r *Request) (nearest *Handle) {
	p.mu.Lock()
	candidates := slices.AppendSeq(make([]*Handle, 0, p.resident.Len()), each(&p.resident))
	p.mu.Unlock()

	best := math.MaxInt
	for _, h := range candidates {
		if h.request == r {
			continue
		}
		if d := distance(r, h.request, best); d < best || d == best && bytes.Compare(h.key[:], nearest.key[:]) < 0 {
			nearest, best = h, d
		}
	}
	return nearest
}

// distance counts the differences between requests. It gives up once past limit.
func distance(a, b *Request, limit int) int {
	const otherType = 100
	d := otherType * int(bit(a.Hlms != b.Hlms))
	d += unshared(a.Properties, b.Properties, func(p Property) string { return p.Name }, limit-d)
	d += unshared(a.Pieces, b.Pieces, func(p Piece) string { return p.Name }, limit-d)
	if d > limit {
		return d
	}
	return d + psostate.Distance(&a.State, &b.State)
}

// unshared counts the names that two sorted lists disagree on, until past limit.
func unshared[T comparable](a, b []T, name func(T) string, limit int) int {
	count := 0
	for len(a) > 0 && len(b) > 0 && count <= limit {
		switch {
		case name(a[0]) == name(b[0]):
			count += int(bit(a[0] != b[0]))
			a, b = a[1:], b[1:]
		case name(a[0]) < name(b[0]):
			count, a = count+1, a[1:]
		default:
			count, b = count+1, b[1:]
		}
	}
	return count + len(a) + len(b)
}

// traits names everything in a request.
func traits(r *Request) map[string]string {
	named := map[string]string{"Hlms type": r.Hlms}
	for _, listener := range r.Listeners {
		named["listener "+listener] = "set"
	}
	for _, property := range r.Properties {
		named[property.Name] = fmt.Sprint(property.Value)
	}
	for _, piece := range r.Pieces {
		named["piece "+piece.Name] = hashString(piece.Text).String()[:8]
	}
	psostate.Describe(named, &r.State)
	return named
}
