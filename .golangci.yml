version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gocheckcompilerdirectives
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - usetesting
    - wastedassign
  settings:
    errcheck:
      # Writers check their Close by hand; these are deferred clean-ups and messages.
      exclude-functions:
        - (io.Closer).Close
        - (*os.File).Close
        - (*github.com/kiln/kiln/formats/internal/store.Set).Close
        - (*github.com/kiln/kiln/formats/internal/store.Input).Close
        - (github.com/kiln/kiln/formats.File).Close
        - os.Remove
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: error-return
        - name: error-strings
        - name: exported
          arguments: [disable-stuttering-check]
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: unreachable-code

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
