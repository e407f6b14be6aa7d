package engine

import (
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"deckhand/internal/host/disk"
	"deckhand/internal/lazy"
)

// godotLinks is what a project's scripts, scenes and settings say of each other.
type godotLinks struct {
	files   map[string]*godotFile
	uids    map[string]string // the file that has each uid://
	globals map[string]string // the file behind each class_name and autoload

	loadsPacks bool // so it may load files that the project does not have
}

type godotFile struct {
	references []reference
	words      map[string]bool // of its scripts
	scripted   bool            // it is a script, or has a built-in one
	probes     bool            // it asks whether files exist
}

// reference is quoted text that may name another file.
type reference struct {
	written   string
	path, uid string // Godot tries the uid first. Either may be empty
	line      int
	need      need
}

type need int

const (
	mentioned need = iota
	loaded         // by load(), if that line is ever run
	required       // or the file that refers to it does not load
)

func isScript(name string) bool { return path.Ext(name) == ".gd" }

func isTextResource(name string) bool { return path.Ext(name) == ".tscn" || path.Ext(name) == ".tres" }

var ownUID = lazy.Regexp(`(?m)^(?:\[gd_.* uid="|uid="|)(uid://\w+)`)

func readGodotLinks(root string, sources godotSources) *godotLinks {
	links := &godotLinks{files: map[string]*godotFile{}, uids: map[string]string{}, globals: map[string]string{}}
	for _, entry := range sources.files {
		name, extension := entry.Path, path.Ext(entry.Path)
		if sources.ignores(name) {
			continue
		}
		if extension == ".uid" || extension == ".import" || isTextResource(name) {
			owner := strings.TrimSuffix(strings.TrimSuffix(name, ".uid"), ".import")
			head, _ := disk.Head(filepath.Join(root, name), 512)
			if match := ownUID().FindSubmatch(head); match != nil && sources.files.Find(owner) != nil {
				links.uids[string(match[1])] = owner
			}
		}
		if read := godotReaders[extension]; read != nil {
			text, _ := os.ReadFile(filepath.Join(root, name)) // Godot reports one that it cannot read
			links.files[name] = &godotFile{words: map[string]bool{}}
			read(links, name, string(text))
		}
	}
	config, _ := godotProject(root)
	for name, value := range config["autoload"] {
		links.globals[name] = links.target(newReference("", strings.TrimPrefix(value, "*"), 0, required))
	}
	return links
}

var godotReaders = map[string]func(links *godotLinks, name, text string){
	".gd":          func(links *godotLinks, name, text string) { links.readScript(name, text, 0) },
	".tscn":        (*godotLinks).readResource,
	".tres":        (*godotLinks).readResource,
	".godot":       (*godotLinks).readSettings,
	".cs":          (*godotLinks).readCLike,
	".gdshader":    (*godotLinks).readCLike,
	".gdshaderinc": (*godotLinks).readCLike,
}

var (
	requiring = lazy.Regexp(`(\bpreload\s*\(|\bextends)\s*$`)
	loading   = lazy.Regexp(`(^|[^.\w]|\bResourceLoader\.)load\s*\(\s*$`)
)

// readScript reads GDScript that begins after so many lines of its file.
func (l *godotLinks) readScript(name, text string, linesBefore int) {
	file := l.files[name]
	file.scripted = true
	isGap := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for found := range literals(text, "#") {
		var previous string
		for word := range strings.FieldsFuncSeq(found.code, isGap) {
			file.words[word] = true
			if previous == "class_name" {
				l.globals[word] = name
			}
			previous = word
		}
		if found.value == "" {
			continue
		}
		before, after := found.code[max(0, len(found.code)-60):], strings.TrimLeft(found.rest, " \t\r\n")
		whole := strings.HasPrefix(after, ")") || strings.HasPrefix(after, ",") || previous == "extends"
		need := mentioned
		if whole && requiring().MatchString(before) {
			need = required
		} else if whole && strings.Contains(found.value, "://") && loading().MatchString(before) {
			need = loaded
		}
		file.add(name, found.value, linesBefore+found.line, need)
	}
	file.probes = file.words["exists"] || file.words["file_exists"]
	l.loadsPacks = l.loadsPacks || file.words["load_resource_pack"]
}

func (l *godotLinks) readResource(name, text string) {
	file := l.files[name]
	var externalLine int
	var uid string
	for found := range literals(text, ";") {
		if strings.Contains(found.code, "[ext_resource ") {
			externalLine, uid = found.line, ""
		}
		switch external := found.line == externalLine; {
		case external && strings.HasSuffix(found.code, " uid="):
			uid = found.value
		case external && strings.HasSuffix(found.code, " path="):
			dependency := newReference(name, unescape(found.value), found.line, required)
			if uid != "" {
				dependency.uid = uid
			}
			file.references = append(file.references, dependency)
		case strings.HasSuffix(found.code, "script/source = "):
			l.readScript(name, unescape(found.value), found.line-1)
		default:
			file.add(name, found.value, found.line, mentioned)
		}
	}
}

func (l *godotLinks) readSettings(name, text string) {
	var inAutoloads bool
	for found := range literals(text, ";") {
		if section := strings.LastIndex(found.code, "\n["); section >= 0 {
			inAutoloads = strings.HasPrefix(found.code[section:], "\n[autoload]")
		}
		need := mentioned
		if inAutoloads || strings.HasSuffix(found.code, "run/main_scene=") {
			need = required
		}
		l.files[name].add(name, strings.TrimPrefix(found.value, "*"), found.line, need)
	}
}

// readCLike reads C# and shaders.
func (l *godotLinks) readCLike(name, text string) {
	for found := range literals(text, "//") {
		l.files[name].add(name, found.value, found.line, mentioned)
	}
}

func (f *godotFile) add(from, value string, line int, need need) {
	const longestPath = 1000
	if len(value) < longestPath && strings.ContainsAny(value, "./") && !strings.HasPrefix(value, "user://") {
		f.references = append(f.references, newReference(from, unescape(value), line, need))
	}
}

func newReference(from, written string, line int, need need) reference {
	if strings.HasPrefix(written, "uid://") {
		return reference{written: written, uid: written, line: line, need: need}
	}
	return reference{written: written, path: resolveResource(from, written), line: line, need: need}
}

// resolveResource gives the path in the project of what a file calls by this name.
func resolveResource(from, written string) string {
	written, _, _ = strings.Cut(written, "::") // a part of that file
	if name, absolute := strings.CutPrefix(written, "res://"); absolute {
		return path.Join(".", name)
	}
	return path.Join(path.Dir(from), written)
}

func (l *godotLinks) target(r reference) string {
	if moved, known := l.uids[r.uid]; known {
		return moved
	}
	return r.path
}

// uses lists the files that one refers to in any way.
func (l *godotLinks) uses(name string) (used []string) {
	file := l.files[name]
	if file == nil {
		return nil
	}
	for _, r := range file.references {
		used = append(used, l.target(r))
	}
	for word := range file.words {
		if other, global := l.globals[word]; global && other != name {
			used = append(used, other)
		}
	}
	return used
}

// reach returns the files at the start, and all that next leads to from there.
func reach(start []string, next func(string) []string) map[string]bool {
	reached := map[string]bool{}
	for queue := slices.Clone(start); len(queue) > 0; queue = queue[1:] {
		if !reached[queue[0]] {
			reached[queue[0]] = true
			queue = append(queue, next(queue[0])...)
		}
	}
	return reached
}

// affectedBy returns the changed files, and all that a change in them may break.
func (l *godotLinks) affectedBy(changed []string) map[string]bool {
	users := map[string][]string{}
	for name := range l.files {
		for _, used := range l.uses(name) {
			users[used] = append(users[used], name)
		}
	}
	return reach(changed, func(name string) []string { return users[name] })
}

// inGame returns the files that the game may load. An addon's count only if the game refers to them: the rest are for
// the editor, or are samples, and often do not load. Nor do templates for new scripts.
func (l *godotLinks) inGame(sources godotSources) map[string]bool {
	var own []string
	for _, entry := range sources.files {
		top, _, _ := strings.Cut(entry.Path, "/")
		if top != "addons" && top != "script_templates" && !sources.ignores(entry.Path) {
			own = append(own, entry.Path)
		}
	}
	return reach(own, l.uses)
}

// names changes when a link may have come to lead elsewhere, or nowhere, although the file that has it is unchanged.
func (l *godotLinks) names() string {
	return hashOf(l.globals, slices.Sorted(maps.Keys(l.files)))
}
