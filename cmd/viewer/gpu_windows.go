package main

/*
// A laptop's driver gives its faster GPU to a program that exports these.
__declspec(dllexport) unsigned long NvOptimusEnablement = 1;
__declspec(dllexport) unsigned long AmdPowerXpressRequestHighPerformance = 1;
*/
import "C"
