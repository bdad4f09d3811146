package llm

import "time"

// Hurry shortens the back-off between retries.
func (c *Client) Hurry() { c.pause = time.Millisecond }
