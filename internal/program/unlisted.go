package program

// This file judges the value of an option that a program's entry does not list,
// so that an entry is safe without listing every option of every version.

import (
	"slices"
	"strings"
)

// The words in an option's name that say what it does with its value.
const (
	pathWords    = "*file *filename *dir *directory *folder *path"
	outputWords  = "out output outfile outdir outputfile outputdir dest destination logfile write save"
	recordWords  = "log report trace dump export"
	reportWords  = "report baseline html xml junit"
	readingWords = "config* conf rc *rcfile in input infile from include* exclude* ignore* skip* read load source src " +
		"*cert* ca cafile capath key keyfile *root* project cwd schema template* rules* require import plugin* " +
		"pattern* match* filter grep glob env no with without only by preserve"
)

// optionWords returns the words in a name such as --out-file or --outFile, in lower case.
func optionWords(name string) []string {
	var spaced strings.Builder
	for i, c := range []byte(name) {
		if 'A' <= c && c <= 'Z' && i > 0 && name[i-1] >= 'a' {
			spaced.WriteByte(' ')
		}
		spaced.WriteByte(c)
	}
	return strings.FieldsFunc(lowerASCII(spaced.String()), func(r rune) bool { return strings.ContainsRune(" -_.", r) })
}

// says reports whether a long option has a word in its name that matches one of the patterns.
func says(option, patterns string) bool {
	return len(option) > 2 && slices.ContainsFunc(optionWords(option), func(w string) bool { return among(patterns, w) })
}

// unlistedValue notes what an unlisted option may do with the value attached to it.
func (p *parser) unlistedValue(option, value string) {
	if !p.unlistedOutput(option, value, true) {
		p.path(roleAny, strings.TrimPrefix(value, "@"))
	}
}

// afterUnlisted does the same for the operand after such an option, which has the role r unless it is a value.
func (p *parser) afterUnlisted(option, operand string, r role) {
	if p.Has(Remote) {
		return
	}
	// In a name such as --omit-dir-times, only the last word says whether a path follows.
	words := optionWords(option)
	namesPath := len(option) > 2 && len(words) > 0 && among(pathWords+" "+outputWords, words[len(words)-1])
	namesReport := len(words) > 1 && among(reportWords, words[len(words)-1])
	switch {
	case r == roleName:
	case option == "-o" && !p.Has(Utility), namesReport:
		p.mayEdit(operand)
	case namesPath, r == roleURL: // a path is no URL, so it must be the option's
		if p.unlistedOutput(option, operand, namesPath && !r.takesPath()) {
			return
		}
	}
	if isText := r.isText() && !namesPath; !isText && !r.takesPath() {
		p.path(roleAny, strings.TrimPrefix(operand, "@"))
	}
}

// unlistedOutput notes that an option may write to value, unless its name says that it reads.
// It reports whether the write is sure, as it is for an option such as --out-file.
func (p *parser) unlistedOutput(option, value string, isValue bool) bool {
	if !p.Listed || len(option) <= 2 || says(option, readingWords) || among("@* *://*", value) {
		return false
	}
	isPath := says(option, pathWords) || looksLikePath(value)
	records := says(option, recordWords) && says(option, pathWords)
	writes := says(option, outputWords) || records
	switch {
	case writes && isPath && isValue:
		p.path(roleEdit, value)
		return true
	case writes, isPath:
		p.mayEdit(value)
	}
	return false
}

func (p *parser) mayEdit(path string) {
	if p.Listed && !p.Has(ReadsOnly) {
		p.add(Use{Kind: MayEdit, Text: path})
	}
}

// looksLikePath reports whether a value has a folder, or an ending such as .txt.
func looksLikePath(value string) bool {
	dot := strings.LastIndexByte(value, '.')
	hasEnding := dot >= 0 && dot+1 < len(value) && letter(value[dot+1])
	if strings.ContainsAny(value, " *") {
		return false
	}
	return strings.Contains(value, "/") || hasEnding
}
