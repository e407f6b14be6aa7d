package session

import (
	"testing"

	"deckhand/internal/api"
)

func TestWhichProjectMayReplaceAGame(t *testing.T) {
	// No project is in any of these folders any more.
	origin := func(name, computer, folder, remote, repository string) api.Origin {
		return api.Origin{
			Name:       name,
			Computer:   computer,
			Folder:     "/gone/" + folder,
			Remote:     remote,
			Repository: repository,
		}
	}
	plain, inGit := origin("Sky", "desk", "sky", "", ""), origin("Sky", "desk", "sky", "zoe", "game")
	for name, c := range map[string]struct {
		theirs, ours api.Origin
		may          bool
	}{
		"renamed in its folder":               {plain, origin("Skies", "desk", "sky", "", ""), true},
		"moved":                               {plain, origin("Sky", "desk", "new", "", ""), true},
		"copied to another computer":          {plain, origin("Sky", "laptop", "sky", "", ""), true},
		"a clone, renamed":                    {inGit, origin("Skies", "ci", "job", "zoe", "game"), true},
		"a fork":                              {inGit, origin("Sky", "laptop", "fork", "max", "game"), true},
		"another game":                        {plain, origin("Sea", "desk", "sea", "", ""), false},
		"that folder on another computer":     {plain, origin("Sea", "laptop", "sky", "", ""), false},
		"another's repository of that name":   {inGit, origin("Sea", "laptop", "sea", "max", "game"), false},
		"that name from another repository":   {inGit, origin("Sky", "laptop", "sky", "max", "jam"), false},
		"another game in the same repository": {inGit, origin("Sea", "desk", "sea", "zoe", "game/sea"), false},
	} {
		if got := sameProject("Sky", c.ours, c.theirs); got != c.may {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
