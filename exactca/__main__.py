from exactca.cli.main import main

main()
