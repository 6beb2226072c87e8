# Runs install.ps1 where there is no Windows. Each command of Windows is a function that notes its call in $env:CALLS.
$service = Join-Path $env:ProgramFiles 'service-exists'

function Note { ConvertTo-Json -Compress @($args | ForEach-Object { $_ } | ForEach-Object { "$_" }) | Add-Content $env:CALLS }

foreach ($command in 'Start-Service', 'Stop-Service', 'New-NetFirewallRule', 'sc.exe', 'icacls.exe') {
    Set-Item "function:$command" "Note $command @args; `$global:LASTEXITCODE = 0"
}
function New-Service { Note New-Service @args; New-Item $service }
function Get-Service { if (Test-Path $service) { @{ Status = $env:SERVICE_STATUS } } }
function Invoke-CimMethod($Query, $MethodName, $Arguments) { Note $MethodName $Arguments.PathName; @{ ReturnValue = 0 } }
function Get-NetFirewallRule {}
function Remove-NetFirewallRule {}
function Start-Sleep {}

& "$PSScriptRoot/../../deploy/windows/install.ps1" @args
