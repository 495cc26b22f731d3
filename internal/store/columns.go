package store

import (
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"
)

// asJSON reads or writes a value as JSON in a text column.
type asJSON struct{ value any }

func (j asJSON) Value() (driver.Value, error) {
	text, err := json.Marshal(j.value)
	return string(text), err
}

func (j asJSON) Scan(column any) error {
	var text sql.NullString
	if err := text.Scan(column); err != nil {
		return err
	}
	if err := json.Unmarshal([]byte(text.String), j.value); err != nil {
		return damaged("record", err)
	}
	return nil
}

// storable reports whether PostgreSQL would accept the text.
func storable(text string) bool { return utf8.ValidString(text) && !strings.ContainsRune(text, 0) }

// clip makes a message fit rdb.v2's attribute column on either database.
func clip(message string) string {
	return fmt.Sprintf("%.2048s", strings.ToValidUTF8(strings.ReplaceAll(message, "\x00", ""), "?"))
}
