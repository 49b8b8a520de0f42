package clock

import (
	"testing"
	"time"
)

func TestItSeesWhatIsShorterThanATickOfWindows(t *testing.T) {
	finest := time.Hour
	for range 100 {
		start, step := Now(), time.Duration(0)
		for step == 0 {
			step = Since(start)
		}
		finest = min(finest, step)
	}
	if finest < 0 || finest > 100*time.Microsecond {
		t.Errorf("the clock's resolution is %v", finest)
	}
}
