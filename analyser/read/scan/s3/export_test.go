package s3

import "time"

// SetStall shortens the wait for a silent server.
func (c *Client) SetStall(stall time.Duration) { c.stall = stall }
