package setup

import _ "embed"

// The files that are added to GoNB.
var (
	//go:embed gonb/queue.go.txt
	queueSource string

	//go:embed gonb/compile.go.txt
	compileSource string
)

const (
	dispatcherGo = "internal/dispatcher/dispatcher.go"
	execcodeGo   = "internal/goexec/execcode.go"
	jpyexecGo    = "internal/jpyexec/jpyexec.go"
	messagesGo   = "internal/kernel/messages.go"
)

// gonbPatches make the kernel behave as users of Jupyter's own expect. docs/install.md lists their effects.
var gonbPatches = []patch{
	// The stock kernel runs every waiting cell, whatever became of the one before.
	{file: "internal/dispatcher/queue.go", new: queueSource},
	{dispatcherGo, "type shellMsgParams struct {", "type shellMsgParams struct {\nnumber int64"},
	{dispatcherGo, "&shellMsgParams{msg: msg,", "&shellMsgParams{number: arrived.Add(1), msg: msg,"},
	{
		dispatcherGo, "err := handleBusyMessage(params.msg, params.goExec)",
		"var err error\nif isDropped(params) { err = abort(params.msg) } else " +
			"{ err = handleBusyMessage(params.msg, params.goExec) }",
	},
	{dispatcherGo, "msg.Kernel().Interrupted.Store(false)", ""},
	{dispatcherGo, `replyContent["status"] = "error"`, "dropAfterFailure(content)\n" + `replyContent["status"] = "error"`},
	{
		dispatcherGo, `msg.Kernel().CallInterruptSubscribers()
			replyContent := make(map[string]any)
			replyContent["status"] = "ok"
			err = msg.Reply("interrupt_reply", replyContent)`, "err = interrupt(msg)",
	},

	// It answers every request on the shell socket, and VS Code waits for an interrupt's reply on the one that it used.
	{messagesGo, "type MessageImpl struct {", "type MessageImpl struct {\nfrom *SyncSocket"},
	{messagesGo, "return m.kernel.sockets.ShellSocket.RunLocked(", "return m.from.RunLocked("},
	{
		"internal/kernel/kernel.go", "msg = k.FromWireMsg(zmqMsg)",
		"msg = k.FromWireMsg(zmqMsg)\nmsg.(*MessageImpl).from = &k.sockets.ShellSocket\n" +
			`if socketName == "control" { msg.(*MessageImpl).from = &k.sockets.ControlSocket }`,
	},

	// It hears an interrupt only once the cell's program has started.
	{file: "internal/goexec/compile.go", new: compileSource},
	{
		execcodeGo, "output, err := cmd.CombinedOutput()",
		"output, err := runCompiler(cmd, s.Kernel)\nif err == errInterrupted { return err }",
	},
	{
		jpyexecGo, "if exec.stdinContent != nil {",
		"if exec.Msg.Kernel().Interrupted.Load() { _ = cmd.Process.Signal(os.Interrupt) }\nif exec.stdinContent != nil {",
	},

	{"internal/goexec/parser.go", "fileToCellIdAndLine, err.Error(), err)", "fileToCellIdAndLine, withHint(err.Error()), err)"},

	// It lets a cell go on after a failed ! command, and prints a failed program's status twice.
	{
		jpyexecGo, "_ = kernel.PublishWriteStream(exec.Msg, kernel.StreamStderr, errMsg)",
		"exec.Msg.Kernel().UnsubscribeInterrupt(interruptId); return errors.New(errMsg)",
	},

	// Without this, an exported notebook's cells are coloured as Python.
	{messagesGo, `FileExtension: ".go",`, `FileExtension: ".go", PygmentsLexer: "go",`},

	// The workspace has all that cells may import, so `go get` in each would only cost time.
	{"internal/goexec/goexec.go", "AutoGet:         true,", "AutoGet: false,"},

	// In the kernel's environment this would reach the cells' own programs too.
	{
		execcodeGo, "\tif s.CellIsWasm {\n\t\t// Set GOARCH",
		"\tcmd.Env = append(cmd.Environ(), `" + lazyCollector + "`)\n\tif s.CellIsWasm {\n\t\t// Set GOARCH",
	},
}
