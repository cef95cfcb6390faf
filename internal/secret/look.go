package secret

// This file tells random text from words.

import (
	"slices"
	"strings"
)

// A piece of a value is masked if the weights of its bytes add up to enough. So
// it takes 8 random bytes, but 16 bytes of words, which harmless text has too.
const (
	randomWeight = 24
	wordWeight   = 12
	enough       = 8 * randomWeight
)

// weigh returns the weight of each byte of a value.
func weigh(value string) []uint8 {
	weights := make([]uint8, len(value))
	weight := uint8(wordWeight)
	for i := 0; i < len(value); {
		n := span(value[i:], isAlnum)
		if n > 0 && wordlike(value[i:i+n]) {
			weight = wordWeight
		} else if n > 0 || value[i] >= 0x80 {
			weight = randomWeight
		}
		for end := i + max(n, 1); i < end; i++ { // punctuation counts as what it follows
			weights[i] = weight
			if predictable(value[:i+1]) {
				clear(weights[i-3 : i+1])
			}
		}
	}
	if isJWT(value) { // only the signature is secret, and the rest is much the same in all
		clear(weights[:strings.LastIndexByte(value, '.')])
	}
	return weights
}

// predictable reports whether a text ends in padding, or in a part of the alphabet
// or of the digits.
func predictable(text string) bool {
	if len(text) < 4 {
		return false
	}
	end := text[len(text)-4:]
	step := end[1] - end[0]
	return step <= 1 && end[2]-end[1] == step && end[3]-end[2] == step
}

func isJWT(value string) bool {
	return strings.HasPrefix(value, "eyJ") && strings.Count(value, ".") == 2
}

// wordlike reports whether letters and digits could be words and a number, as
// those of "shop", "SummerSale2024" and "12345" could.
func wordlike(s string) bool {
	var changes, letters, vowels int
	for i := range len(s) {
		if isLetter(s[i]) {
			letters++
		}
		if strings.IndexByte("aeiouy", s[i]|0x20) >= 0 {
			vowels++
		}
		if i == 0 {
			continue
		}
		startsWord := isLower(s[i-1]) && isUpper(s[i])
		if startsWord || isDigit(s[i-1]) != isDigit(s[i]) {
			changes++
		}
	}
	const longestAbbreviation = 5
	pronounceable := letters <= longestAbbreviation || vowels*5 >= letters
	return changes*4 < len(s) && pronounceable
}

// plain reports whether a value is made of words, numbers and punctuation alone.
func plain(value string) bool { return !slices.Contains(weigh(value), randomWeight) }

// looksRandom reports whether a value looks like a generated key: one word,
// with at least so many random bytes.
func looksRandom(value string, atLeast int) bool {
	inKey := func(c byte) bool { return isNameByte(c) || strings.IndexByte("+/=:~|", c) >= 0 }
	if len(value) < atLeast || span(value, inKey) < len(value) {
		return false
	}
	random := 0
	for _, weight := range weigh(value) {
		if weight == randomWeight {
			random++
		}
	}
	// Host names and file names have a word after their last dot.
	dot := strings.LastIndexByte(value, '.')
	endsInWord := dot >= 0 && plain(value[dot:])
	return random >= atLeast && !endsInWord
}

// placeholder reports whether a value is a default that everybody knows, or
// stands for a value that is kept elsewhere or is yet to be filled in.
func placeholder(value string) bool {
	lower := strings.ToLower(value)
	switch strings.Trim(lower, "!") {
	case "", "null", "nil", "none", "undefined", "empty", "true", "false", "yes", "no", "on", "off", "string",
		"password", "passwort", "pass", "secret", "token", "key", "root", "admin", "user", "guest", "default", "db",
		"postgres", "mysql", "mariadb", "redis", "mongo", "minioadmin", "wordpress", "laravel", "homestead", "sail",
		"docker", "test", "testing", "dev", "development", "local", "localhost", "production", "example", "dummy",
		"todo", "changeme", "change-me", "change_me", "required", "optional", "x-oauth-basic",
		"enabled", "disabled", "include", "omit", "same-origin", "put your unique phrase here":
		return true
	}
	for _, marks := range [...][2]string{{"${", "}"}, {"$(", ")"}, {"{", "}"}, {"<", ">"}, {"%", "%"}, {"[", "]"}} {
		if strings.HasPrefix(value, marks[0]) && strings.HasSuffix(value, marks[1]) && plain(value) {
			return true
		}
	}
	if strings.Contains(value, ".") && strings.Trim(value, "^~.0123456789") == "" {
		return true // a version, as in "jsonwebtoken": "^9.0.2"
	}
	reference := value[0] == '$' && value == strings.ToUpper(value) && plain(value)
	toFillIn := strings.HasPrefix(lower, "your") || strings.HasSuffix(lower, "here")
	toFillIn = toFillIn && plain(value)
	return reference || toFillIn || strings.Trim(lower, "x*.-_0") == ""
}

// Possible reports whether a short text, such as a command, has a word that could
// be a piece of a secret. Where it has none, no values need to be gathered.
//
// Nearly every command has plain words joined as in node_modules or package.json.
// Those count only if they stand in the text that settings returns.
func Possible(text string, settings func() string) bool {
	const longWords = 12
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(" \t\n/\"'", r) }) {
		switch {
		case len(word) < window:
		case strings.ContainsAny(word, "0123456789"), !plain(word):
			return true
		case len(word) < longWords:
		case !strings.ContainsAny(word, "._-"), looksChosen(word), strings.Contains(settings(), word):
			return true
		}
	}
	return false
}
