from agentweaver.cli import app

app(prog_name="agentweaver")
