// Package warmup fills a disk cache in a child process, so that a driver which
// crashes or hangs on one shader costs that shader and not the program.
//
// The child is the same program:
//
//	if warmup.IsChild() {
//		return warmup.Serve(ctx, warmup.Child{Open: open, Load: load})
//	}
//	report, err := warmup.Run(ctx, warmup.Options{Scenes: levels})
//
// It says what it is about to do before it does it, so when it dies [Run] has a short
// list of suspects. A careful child retries those one at a time; what kills that one
// is named and set aside, and the rest goes on.
package warmup
