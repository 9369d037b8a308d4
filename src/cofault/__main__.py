from cofault.cli import main

main()
