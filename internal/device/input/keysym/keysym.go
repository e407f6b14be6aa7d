// Package keysym converts between characters and the symbols that X11 and XKB put on keys.
package keysym

import (
	"strconv"
	"strings"
	"sync"
	"unicode"
)

// Symbols that are no characters.
const (
	None        = 0
	Void        = 0xffffff
	Level3Shift = 0xfe03
)

const unicodeBase = 0x1000000

// Of is the symbol for a printing character.
func Of(r rune) uint32 {
	if r <= unicode.MaxLatin1 {
		return uint32(r)
	}
	return unicodeBase + uint32(r)
}

// Rune is a symbol's character, or 0. Of the numbers from before Unicode it knows Latin-1 and the euro.
func Rune(symbol uint32) rune {
	switch {
	case symbol <= unicode.MaxLatin1 || symbol == '€':
		return rune(symbol)
	case symbol >= unicodeBase && symbol <= unicodeBase+unicode.MaxRune:
		return rune(symbol - unicodeBase)
	}
	return 0
}

// Named is the character of a symbol as a keymap writes it, or 0.
func Named(name string) rune {
	if len(name) == 1 {
		return rune(name[0])
	}
	if r, known := names()[name]; known {
		return r
	}
	if digits, found := strings.CutPrefix(name, "U"); found {
		point, _ := strconv.ParseUint(digits, 16, 21)
		return rune(point)
	}
	symbol, _ := strconv.ParseUint(name, 0, 32)
	return Rune(uint32(symbol))
}

// runs name consecutive characters; a dot skips one.
var runs = []struct {
	first         rune
	prefix, names string
}{
	{' ', "", `space exclam quotedbl numbersign dollar percent ampersand apostrophe
		parenleft parenright asterisk plus comma minus period slash`},
	{':', "", "colon semicolon less equal greater question at"},
	{'[', "", "bracketleft backslash bracketright asciicircum underscore grave"},
	{'{', "", "braceleft bar braceright asciitilde"},
	{0xa0, "", `nobreakspace exclamdown cent sterling currency yen brokenbar section diaeresis
		copyright ordfeminine guillemotleft notsign hyphen registered macron
		degree plusminus twosuperior threesuperior acute mu paragraph periodcentered cedilla onesuperior
		masculine guillemotright onequarter onehalf threequarters questiondown
		Agrave Aacute Acircumflex Atilde Adiaeresis Aring AE Ccedilla Egrave Eacute
		Ecircumflex Ediaeresis Igrave Iacute Icircumflex Idiaeresis
		ETH Ntilde Ograve Oacute Ocircumflex Otilde Odiaeresis multiply Oslash
		Ugrave Uacute Ucircumflex Udiaeresis Yacute THORN ssharp
		agrave aacute acircumflex atilde adiaeresis aring ae ccedilla egrave eacute
		ecircumflex ediaeresis igrave iacute icircumflex idiaeresis
		eth ntilde ograve oacute ocircumflex otilde odiaeresis division oslash ugrave
		uacute ucircumflex udiaeresis yacute thorn ydiaeresis
		Amacron amacron Abreve abreve Aogonek aogonek Cacute cacute . . . . Ccaron ccaron Dcaron dcaron
		Dstroke dstroke Emacron emacron . . Eabovedot eabovedot Eogonek eogonek Ecaron ecaron . . Gbreve gbreve`},
	{'İ', "", "Iabovedot idotless"},
	{'Ł', "", "Lstroke lstroke Nacute nacute . . Ncaron ncaron"},
	{'Ő', "", `Odoubleacute odoubleacute OE oe Racute racute . . Rcaron rcaron Sacute
		sacute . . Scedilla scedilla Scaron scaron . . Tcaron tcaron`},
	{'Ů', "", "Uring uring Udoubleacute udoubleacute . . . . . . . Zacute zacute Zabovedot zabovedot Zcaron zcaron"},
	{'Α', "Greek_", `ALPHA BETA GAMMA DELTA EPSILON ZETA ETA THETA IOTA KAPPA LAMDA MU NU
		XI OMICRON PI RHO . SIGMA TAU UPSILON PHI CHI PSI OMEGA`},
	{'α', "Greek_", `alpha beta gamma delta epsilon zeta eta theta iota kappa lamda mu nu xi
		omicron pi rho finalsmallsigma sigma tau upsilon phi chi psi omega`},
	{'Ё', "Cyrillic_", `IO . . . . . . . . . . . . . .
		A BE VE GHE DE IE ZHE ZE I SHORTI KA EL EM EN O PE ER ES TE U EF HA TSE
		CHE SHA SHCHA HARDSIGN YERU SOFTSIGN E YU YA
		a be ve ghe de ie zhe ze i shorti ka el em en o pe er es te u ef ha tse che
		sha shcha hardsign yeru softsign e yu ya . io`},
	{'Є', "Ukrainian_", "IE . I YI"},
	{'є', "Ukrainian_", "ie . i yi"},
	{'–', "", `endash emdash . . . leftsinglequotemark rightsinglequotemark singlelowquotemark
		. leftdoublequotemark rightdoublequotemark doublelowquotemark`},
	{'€', "", "EuroSign"},
}

var names = sync.OnceValue(func() map[string]rune {
	all := map[string]rune{}
	for _, run := range runs {
		for i, name := range strings.Fields(run.names) {
			if name != "." {
				all[run.prefix+name] = run.first + rune(i)
			}
		}
	}
	return all
})
