package jetstream

import (
	"errors"
	"fmt"
	"os"

	"github.com/nats-io/nats.go"
)

// credentials reads the variables that NATS's own tools read. What the URL gives comes first.
func (a Address) credentials() ([]nats.Option, error) {
	for _, name := range [...]string{"NATS_CREDS", "NATS_NKEY", "NATS_CA", "NATS_CERT", "NATS_KEY"} {
		if path := os.Getenv(name); path != "" {
			// The value is not quoted, since it may be the secret itself.
			if _, err := os.Stat(path); err != nil {
				return nil, fmt.Errorf("%s must name a file: %w", name, errors.Unwrap(err))
			}
		}
	}
	var options []nats.Option
	user, password, token := os.Getenv("NATS_USER"), os.Getenv("NATS_PASSWORD"), os.Getenv("NATS_TOKEN")
	if a.user != nil {
		user, token = a.user.Username(), ""
		if given, ok := a.user.Password(); ok {
			password = given
		}
	}
	switch {
	case user != "" && password != "":
		options = append(options, nats.UserInfo(user, password))
	case token != "":
		options = append(options, nats.Token(token))
	case user != "":
		options = append(options, nats.Token(user))
	}
	if path := os.Getenv("NATS_CREDS"); path != "" {
		options = append(options, nats.UserCredentials(path))
	} else if path := os.Getenv("NATS_NKEY"); path != "" {
		option, err := nats.NkeyOptionFromSeed(path)
		if err != nil {
			return nil, fmt.Errorf("NATS_NKEY: %w", err)
		}
		options = append(options, option)
	}
	if path := os.Getenv("NATS_CA"); path != "" {
		options = append(options, nats.RootCAs(path))
	}
	certificate, key := os.Getenv("NATS_CERT"), os.Getenv("NATS_KEY")
	if (certificate == "") != (key == "") {
		return nil, errors.New("NATS_CERT and NATS_KEY go together")
	} else if certificate != "" {
		options = append(options, nats.ClientCert(certificate, key))
	}
	return options, nil
}
