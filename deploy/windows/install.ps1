<#
.SYNOPSIS
Install or upgrade the exporter from this checkout, and run it as a Windows service. Keeps configuration and state.

.PARAMETER AllowFrom
The addresses or subnets of the Prometheus servers, for which the firewall is opened.

.PARAMETER Port
The port to open, if config.yaml sets another than 19618.

.PARAMETER Python
Python 3.11 or later, installed for all users. Default: python on PATH.

.PARAMETER Uninstall
Remove the service, the program and the firewall rule, but not the configuration and the state.

.EXAMPLE
.\deploy\windows\install.ps1 -AllowFrom 192.0.2.7
#>
#Requires -Version 5.1
#Requires -RunAsAdministrator
[CmdletBinding()]
param(
    [string[]] $AllowFrom = @(),
    [ValidateRange(1, 65535)] [int] $Port = 19618,
    [string] $Python = 'python',
    [switch] $Uninstall
)
Set-StrictMode -Version 3
$ErrorActionPreference = 'Stop'

$name = 'htcondor-log-exporter'
$account = "NT SERVICE\$name"
# The state goes under Program Files too: in ProgramData, any user may make the folder first and so own it.
$root = Join-Path $env:ProgramFiles $name
$venv = Join-Path $root 'venv'
$state = Join-Path $root 'state'
$config = Join-Path $root 'config.yaml'
$wrapper = Join-Path $root 'service.py'
$log = Join-Path $state 'exporter.log'

function Invoke-Program([string] $Program, [string[]] $Arguments) {
    # In a remote session, a mere warning on standard error would otherwise end the script.
    $ErrorActionPreference = 'Continue'
    $output = & $Program @Arguments
    if ($LASTEXITCODE) { throw "$Program $Arguments failed with status ${LASTEXITCODE}: $output" }
    $output
}

function Find-BasePython {
    $advice = 'install Python 3.11 or later for all users, or name one with -Python'
    if (-not (Get-Command $Python -ErrorAction SilentlyContinue)) { throw "There is no ${Python}: $advice." }
    $base = & $Python -I -c 'import sys; sys.version_info >= (3, 11) and print(sys._base_executable)'
    if (-not $base) { throw "$Python is too old, or only a link to the Store: $advice." }
    # The service cannot read a user's own Python, and that user could change what it runs.
    $profiles = Split-Path $env:PUBLIC
    if ($base -like (Join-Path $profiles '*') -or $base -like '*\WindowsApps\*') { throw "$base is one user's: $advice." }
    $base
}

function Remove-FirewallRule {
    Get-NetFirewallRule -Name $name -ErrorAction SilentlyContinue | Remove-NetFirewallRule
}

$exists = [bool] (Get-Service $name -ErrorAction SilentlyContinue)

if ($Uninstall) {
    if ($exists) {
        Stop-Service $name
        Invoke-Program sc.exe 'delete', $name | Out-Null
    }
    Remove-FirewallRule
    $venv, $wrapper | Where-Object { Test-Path $_ } | Remove-Item -Recurse -Force
    "Removed. The configuration and the state are still in $root."
    return
}

$base = Find-BasePython
$checkout = Split-Path (Split-Path $PSScriptRoot)
$work = Join-Path $root 'build'
try {
    # All is fetched and built first, so that a failed download leaves the old version running.
    if (Test-Path $work) { Remove-Item $work -Recurse -Force }
    New-Item $work, $state -ItemType Directory -Force | Out-Null
    foreach ($part in 'pyproject.toml', 'constraints.txt', 'README.md', 'LICENSE', 'exporter') {
        Copy-Item -LiteralPath (Join-Path $checkout $part) -Destination $work -Recurse
    }
    $builder, $wheels, $constraints = 'builder', 'wheels', 'constraints.txt' | ForEach-Object { Join-Path $work $_ }
    Invoke-Program $base '-m', 'venv', $builder
    Invoke-Program (Join-Path $builder 'Scripts\python.exe') '-m', 'pip', 'wheel', '--quiet',
        '--constraint', $constraints, '--wheel-dir', $wheels, $work

    if ($exists) { Stop-Service $name }
    Invoke-Program $base '-m', 'venv', '--clear', $venv
    $install = @('-m', 'pip', 'install', '--quiet', '--no-index') + (Get-ChildItem $wheels).FullName
    Invoke-Program (Join-Path $venv 'Scripts\python.exe') $install
} finally {
    Remove-Item $work -Recurse -Force -ErrorAction SilentlyContinue
}
Copy-Item -LiteralPath (Join-Path $PSScriptRoot 'service.py') -Destination $wrapper -Force
if (-not (Test-Path $config)) {
    Copy-Item -LiteralPath (Join-Path (Split-Path $PSScriptRoot) 'config.yaml') -Destination $config
}

$packages = Join-Path $venv 'Lib\site-packages'
$command = "`"$base`" -I `"$wrapper`" `"$packages`" `"$log`" --config `"$config`" --state-dir `"$state`""
# Not through sc.exe: PowerShell 5 and 7 pass inner quotes to a program differently.
if ($exists) {
    $changed = Invoke-CimMethod -Query "SELECT * FROM Win32_Service WHERE Name = '$name'" -MethodName Change `
        -Arguments @{ PathName = $command }
    if ($changed.ReturnValue) { throw "The service cannot be changed (error $($changed.ReturnValue)): run -Uninstall first." }
} else {
    # No dependency on HTCondor's service, which it must outlive.
    New-Service -Name $name -BinaryPathName $command -StartupType Automatic -DisplayName 'HTCondor log exporter' `
        -Description 'Counts failures in HTCondor daemon logs, for Prometheus.' | Out-Null
}
Invoke-Program sc.exe 'config', $name, 'obj=', $account | Out-Null
Invoke-Program sc.exe 'failure', $name, 'reset=', '86400', 'actions=', 'restart/5000/restart/5000/restart/60000' | Out-Null
Invoke-Program sc.exe 'failureflag', $name, '1' | Out-Null
# The system and the administrators by their ids, because their names are translated.
Invoke-Program icacls.exe $state, '/inheritance:r', '/grant:r', '*S-1-5-18:(OI)(CI)F', '*S-1-5-32-544:(OI)(CI)F',
    "${account}:(OI)(CI)M" | Out-Null

if ($AllowFrom) {
    Remove-FirewallRule
    # `powershell -File` hands a list over as one string.
    New-NetFirewallRule -Name $name -DisplayName 'HTCondor log exporter' -Direction Inbound -Action Allow `
        -Protocol TCP -LocalPort $Port -RemoteAddress ($AllowFrom -split ',') | Out-Null
} elseif (-not (Get-NetFirewallRule -Name $name -ErrorAction SilentlyContinue)) {
    Write-Warning "The firewall keeps port $Port closed: run this again with -AllowFrom and Prometheus's address."
}

Start-Service $name
# A wrong configuration or a port in use ends it at once.
Start-Sleep -Seconds 4
if ((Get-Service $name).Status -ne 'Running') { throw "The service does not stay up: see $log." }
"The service $name is running; its settings are in $config."
