// Package warmup has the commands that fill and look after the disk cache.
//
// A warm-up is two processes, since a driver can crash or hang on a shader. The
// supervisor finds the scenes and hands them to a child, which is the same program.
// The child says what it is about to do before it does it, so when it dies the
// supervisor has a short list of suspects. A careful child retries those one at a
// time; what kills that one is named and set aside, and the rest goes on.
package warmup
