package texblock

// quant is a range of ASTC's integer sequence encoding. A value is its low bits,
// under a digit in base 3 or 5 if the base is not 1.
type quant struct{ base, bits int }

// quants is in ascending order of size. Weights use the first 12, and ends all from leastEndQuant.
var quants = [21]quant{
	{1, 1}, {3, 0}, {1, 2}, {5, 0}, {3, 1}, {1, 3}, {5, 1}, {3, 2}, {1, 4}, {5, 2}, {3, 3},
	{1, 5}, {5, 3}, {3, 4}, {1, 6}, {5, 4}, {3, 5}, {1, 7}, {5, 5}, {3, 6}, {1, 8},
}

const leastEndQuant = 4

// digitCode packs a group of digits in a few bits.
type digitCode struct {
	// shares is how many bits of the code follow each value of the group.
	shares []int
	digits [256][5]byte
	// codes is indexed by the digits read as a number, the first the lowest.
	codes [243]byte
}

// digitCodes is indexed by base.
var digitCodes = [6]*digitCode{
	1: {shares: []int{0}},
	3: newDigitCode(3, 8, []int{2, 2, 1, 2, 1}, unpackTrits),
	5: newDigitCode(5, 7, []int{3, 2, 2}, unpackQuints),
}

func newDigitCode(base, bits int, shares []int, unpack func(byte) [5]byte) *digitCode {
	c := &digitCode{shares: shares}
	// The least code wins, so that a short last group loses only zeros.
	for code := 1<<bits - 1; code >= 0; code-- {
		c.digits[code] = unpack(byte(code))
		number := 0
		for i := range shares {
			number = number*base + int(c.digits[code][len(shares)-1-i])
		}
		c.codes[number] = byte(code)
	}
	return c
}

func unpackTrits(code byte) (t [5]byte) {
	c := code & 31
	switch {
	case code>>2&7 == 7:
		c, t[3], t[4] = code>>5<<2|code&3, 2, 2
	case code>>5&3 == 3:
		t[3], t[4] = code>>7, 2
	default:
		t[3], t[4] = code>>5&3, code>>7
	}
	switch {
	case c&3 == 3:
		t[0], t[1], t[2] = min(c>>2&3, 2), c>>4, 2
	case c>>2&3 == 3:
		t[0], t[1], t[2] = c&3, 2, 2
	default:
		t[0], t[1], t[2] = c&3, c>>2&3, c>>4
	}
	return t
}

func unpackQuints(code byte) [5]byte {
	c, last := code&31, code>>5
	switch {
	case code&0x67 == 7:
		return [5]byte{4, 4, 4}
	case code&0x67 == 6:
		return [5]byte{4, 4, code >> 3 & 3}
	case code&6 == 6:
		c, last = code&0x19|^last&3<<1, 4
	}
	if c&7 == 5 {
		return [5]byte{c >> 3, 4, last}
	}
	return [5]byte{c & 7, c >> 3, last}
}

// size returns the bits that a sequence takes.
func (q quant) size(count int) int {
	switch q.base {
	case 3:
		return count*q.bits + (8*count+4)/5
	case 5:
		return count*q.bits + (7*count+2)/3
	default:
		return count * q.bits
	}
}

func (q quant) read(s stream, values []byte) {
	s = s.first(q.size(len(values)))
	c := digitCodes[q.base]
	for ; len(values) > 0; values = values[min(len(values), len(c.shares)):] {
		group := values[:min(len(values), len(c.shares))]
		code, at := 0, 0
		for i := range group {
			group[i] = byte(s.take(q.bits))
			code, at = code|s.take(c.shares[i])<<at, at+c.shares[i]
		}
		for i := range group {
			group[i] |= c.digits[code][i] << q.bits
		}
	}
}

func (q quant) write(w *writer, values []byte) {
	c := digitCodes[q.base]
	for ; len(values) > 0; values = values[min(len(values), len(c.shares)):] {
		group := values[:min(len(values), len(c.shares))]
		number := 0
		for i := len(group) - 1; i >= 0; i-- {
			number = number*q.base + int(group[i])>>q.bits
		}
		code := int(c.codes[number])
		for i, value := range group {
			w.put(int(value)&(1<<q.bits-1)|code&(1<<c.shares[i]-1)<<q.bits, q.bits+c.shares[i])
			code >>= c.shares[i]
		}
	}
}

// scramble is how a range with digits is spread over a field: the digit times
// step, plus the value's bits (a is the lowest) laid out as in the specification.
type scramble struct {
	layout string
	step   int
}

func (s scramble) apply(value int, q quant) int {
	spread := 0
	for _, letter := range s.layout {
		if spread <<= 1; letter != '0' {
			spread |= value >> (letter - 'a') & 1
		}
	}
	mirror := value & 1 * (1<<len(s.layout) - 1)
	return mirror&(1<<(len(s.layout)-2)) | ((value>>q.bits*s.step+spread)^mirror)>>2
}

// endValues turns a stored end into a byte, for each of quants.
var endValues = func() (table [len(quants)][256]byte) {
	scrambles := map[quant]scramble{
		{3, 1}: {"000000000", 204}, {3, 2}: {"b000b0bb0", 93}, {3, 3}: {"cb000cbcb", 44},
		{3, 4}: {"dcb000dcb", 22}, {3, 5}: {"edcb000ed", 11}, {3, 6}: {"fedcb000f", 5},
		{5, 1}: {"000000000", 113}, {5, 2}: {"b0000bb00", 54}, {5, 3}: {"cb0000cbc", 26},
		{5, 4}: {"dcb0000dc", 13}, {5, 5}: {"edcb0000e", 6},
	}
	for i := leastEndQuant; i < len(quants); i++ {
		q, s := quants[i], scrambles[quants[i]]
		for value := range q.base << q.bits {
			if q.base == 1 {
				table[i][value] = byte(widen(value, q.bits, 8))
			} else {
				table[i][value] = byte(s.apply(value, q))
			}
		}
	}
	return table
}()

// weightValues turns a stored weight into 64ths, for each of quants that weights use.
var weightValues = func() (table [12][32]byte) {
	scrambles := map[quant]scramble{
		{3, 1}: {"0000000", 50}, {3, 2}: {"b000b0b", 23}, {3, 3}: {"cb000cb", 11},
		{5, 1}: {"0000000", 28}, {5, 2}: {"b0000b0", 13},
	}
	for i, q := range quants[:len(table)] {
		for value := range q.base << q.bits {
			var weight int
			switch {
			case q.bits == 0:
				table[i][value] = byte(64 * value / (q.base - 1))
				continue
			case q.base == 1:
				weight = widen(value, q.bits, 6)
			default:
				weight = scrambles[q].apply(value, q)
			}
			table[i][value] = byte(weight + weight/33)
		}
	}
	return table
}()
