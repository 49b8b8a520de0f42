package tier

// Link leads from a type of renderqueue, which embeds it, to that type's half in this
// package. It has nothing exported, so it adds nothing to the public API.
type Link[T any] struct{ half *T }

// LinkTo returns the link to a half.
func LinkTo[T any](half *T) Link[T] { return Link[T]{half} }

func (l Link[T]) follow() *T { return l.half } //nolint:unused // Of calls it

// Of returns the half of a value that embeds a Link.
func Of[T any](linked interface{ follow() *T }) *T { return linked.follow() }
