// Package browser tests the report page, static and served, in headless Chromium: make integration-browser.
package browser
