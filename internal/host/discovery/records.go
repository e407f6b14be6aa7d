package discovery

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/dns/dnsmessage"
)

const serviceType = "_steamos-devkit._tcp.local."

// records gathers what the answers said, in whatever order and packets they came.
// Its keys are DNS names in lower case.
type records struct {
	instances map[string]*instance
	addresses map[string][]string
}

type instance struct {
	name   dnsmessage.Name
	sender netip.Addr
	srv    *dnsmessage.SRVResource
	txt    *dnsmessage.TXTResource
}

func newRecords() *records {
	return &records{instances: map[string]*instance{}, addresses: map[string][]string{}}
}

func key(name dnsmessage.Name) string { return strings.ToLower(name.String()) }

func (r *records) add(p packet) {
	for _, record := range slices.Concat(p.Answers, p.Additionals) {
		if record.Header.TTL == 0 { // the service is going away
			continue
		}
		switch body := record.Body.(type) {
		case *dnsmessage.PTRResource:
			r.instance(body.PTR)
		case *dnsmessage.SRVResource:
			found := r.instance(record.Header.Name)
			found.srv = body
			found.sender = p.sender
		case *dnsmessage.TXTResource:
			r.instance(record.Header.Name).txt = body
		case *dnsmessage.AResource:
			r.addAddress(key(record.Header.Name), netip.AddrFrom4(body.A), p.sender)
		}
	}
}

// instance returns the entry for name, which is kept only if it names a devkit service.
func (r *records) instance(name dnsmessage.Name) *instance {
	found := cmp.Or(r.instances[key(name)], &instance{name: name})
	if strings.HasSuffix(key(name), "."+serviceType) {
		r.instances[key(name)] = found
	}
	return found
}

func (r *records) addAddress(host string, address, sender netip.Addr) {
	known := r.addresses[host]
	switch {
	case address.IsLoopback() || address.IsUnspecified() || slices.Contains(known, address.String()):
	case address == sender: // it has just reached us, so it goes first
		r.addresses[host] = slices.Insert(known, 0, address.String())
	default:
		r.addresses[host] = append(known, address.String())
	}
}

func (r *records) hasAddress(host string) bool {
	return len(r.addresses[strings.ToLower(host)+"."]) > 0
}

// questions asks who offers the service, and for whatever the answers so far left out.
func (r *records) questions() (questions []dnsmessage.Question) {
	ask := func(name dnsmessage.Name, kind dnsmessage.Type) {
		questions = append(questions, dnsmessage.Question{Name: name, Type: kind, Class: dnsmessage.ClassINET})
	}
	ask(dnsmessage.MustNewName(serviceType), dnsmessage.TypePTR)
	for _, found := range r.instances {
		if found.txt == nil {
			ask(found.name, dnsmessage.TypeTXT)
		}
		if found.srv == nil {
			ask(found.name, dnsmessage.TypeSRV)
		} else if len(r.addresses[key(found.srv.Target)]) == 0 {
			ask(found.srv.Target, dnsmessage.TypeA)
		}
	}
	return questions
}

func (r *records) decks() []Deck {
	decks := []Deck{}
	for _, found := range r.instances {
		version := found.text("txtvers")
		if found.srv == nil || version != "" && version != "1" {
			continue
		}
		addresses := slices.Clone(r.addresses[key(found.srv.Target)])
		if len(addresses) == 0 {
			addresses = []string{found.sender.String()}
		}
		label, _, _ := strings.Cut(found.name.String(), ".")
		decks = append(decks, Deck{
			Name: printable(label), Host: printable(strings.TrimSuffix(found.srv.Target.String(), ".")),
			Address: addresses[0], Addresses: addresses, Port: int(found.srv.Port),
			Login: found.text("login"), TxtVers: version,
		})
	}
	slices.SortFunc(decks, func(a, b Deck) int { return cmp.Compare(a.Name, b.Name) })
	return decks
}

func (i *instance) text(field string) string {
	if i.txt != nil {
		for _, pair := range i.txt.TXT {
			if name, value, _ := strings.Cut(pair, "="); strings.EqualFold(name, field) {
				return printable(value)
			}
		}
	}
	return ""
}

// printable keeps a stranger's escape sequences off the user's terminal.
func printable(text string) string {
	return strings.Join(strings.FieldsFunc(text, unicode.IsControl), "")
}
