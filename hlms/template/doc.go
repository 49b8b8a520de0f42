// Package template expands shader templates written in Ogre-Next's Hlms
// language. Valid input gives the bytes that Ogre-Next 2.3 gives, quirks
// included. docs/template-language.md is the language reference.
//
// [Load] reads a folder of templates and its libraries into a [Set], which all
// threads share. Each thread keeps an [Expander], and calls it once per stage
// with the same [Properties].
//
// # How it works
//
// The language is defined by six passes that each rewrite a file's whole text:
//
//  1. @pset and the other early arithmetic (arithmetic.go)
//  2. @foreach (blocks.go)
//  3. @property (blocks.go)
//  4. @undefpiece (pieces.go)
//  5. @piece and @insertpiece (pieces.go)
//  6. @counter, @value and the late arithmetic (arithmetic.go)
//
// Pass 1 leaves the same text whatever the properties are, so it is parsed
// once. Passes 2 and 3 see the most text, so a file whose blocks form a plain
// tree is compiled into a program that does both in one walk (program.go).
// Nothing else is kept from one expansion to the next.
//
// Only errors need to know where a byte came from. An error, or a call of
// [Output.Locate], repeats the expansion with a table of spans beside each
// text (text.go).
package template
