package project_test

// The tests of this package read projects of the real engines.
import _ "deckhand/internal/host/engine"
