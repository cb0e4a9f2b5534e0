from bayesnb.app.cli import command

command()
