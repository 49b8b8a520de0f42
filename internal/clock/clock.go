// Package clock tells the time finely enough for a frame's budgets. On Windows,
// time.Now moves in steps of up to 15.6 ms, so the two must not be compared.
package clock

import "time"

// Now is time.Now.
func Now() time.Time { return now() }

// Since is time.Since.
func Since(t time.Time) time.Duration { return now().Sub(t) }

// Until is time.Until.
func Until(t time.Time) time.Duration { return t.Sub(now()) }
