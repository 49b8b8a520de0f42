package template

import (
	"fmt"
	"testing"
)

func TestProperties(t *testing.T) {
	var p, q Properties
	p.Unset("absent")
	for i, name := range []string{"b", "a", "gone", "B"} {
		p.Set(name, int32(i))
	}
	p.Unset("gone")
	if _, ok := p.Lookup("gone"); ok || p.Get("gone") != 0 {
		t.Error("an unset property is still there")
	}
	if _, ok := p.Lookup("b"); !ok {
		t.Error("a property set to 0 counts as unset")
	}

	q.Set("old", 1)
	q.CopyFrom(&p)
	q.CopyFrom(&q)
	p.Reset()
	got := ""
	for name, value := range q.All() {
		got += fmt.Sprint(name, value)
	}
	if got != "B3a1b0" || q.Len() != 3 || p.Len() != 0 {
		t.Errorf("the copy has %q (%d), the reset original %d", got, q.Len(), p.Len())
	}
}
