package link

import "sync"

// joined is a command's connection through a sharer, which learns of an agent's death half a round trip late.
// It keeps what the command says until the agent answers, so that it can say it to a new agent if it went unheard.
type joined struct {
	afresh func() (route, error)

	mutex    sync.Mutex
	way      route
	said     []byte // flow control keeps it small
	answered bool
}

func (j *joined) current() (way route, answered bool) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	return j.way, j.answered
}

func (j *joined) Write(data []byte) (int, error) {
	j.mutex.Lock()
	conn, kept := j.way.conn, !j.answered
	if kept {
		j.said = append(j.said, data...)
	}
	j.mutex.Unlock()
	n, err := conn.Write(data)
	if kept { // Read decides what a failure means
		return len(data), nil
	}
	return n, err
}

func (j *joined) Read(into []byte) (int, error) {
	way, answered := j.current()
	n, err := way.conn.Read(into)
	if answered {
		return n, err
	}
	again := n > 0 && into[0] == unheard
	if err := j.settle(again); err != nil {
		return 0, err
	}
	if again {
		return j.Read(into)
	}
	return n, err
}

// settle forgets what was said, or first says it again by a login of the command's own.
func (j *joined) settle(again bool) error {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	said := j.said
	j.said, j.answered = nil, true
	if !again {
		return nil
	}
	_ = j.way.conn.Close()
	own, err := j.afresh()
	if err != nil {
		j.way.whyLost = func() error { return err }
		return err
	}
	j.way = own
	_, err = own.conn.Write(said)
	return err
}

func (j *joined) Close() error {
	way, _ := j.current()
	return way.conn.Close()
}

func (j *joined) whyLost() error {
	way, _ := j.current()
	return way.whyLost()
}
